package main

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/rest"
	"github.com/mcpres/mcpres/resources"
)

type repo struct {
	ID          int    `json:"id"`
	Name        string `json:"full_name"`
	Description string `json:"description"`
}

type issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
	Body   string `json:"body"`
}

// routes asks Gitea as the token's user, so Gitea decides what each may see. The
// issuer's subjects must be Gitea's user names.
func routes(giteaURL, adminToken string) ([]resources.Route, error) {
	api, err := rest.New(giteaURL+"/api/v1", &rest.Options{
		Header: func(_ context.Context, req *resources.Request, header http.Header) error {
			header.Set("Authorization", "token "+adminToken)
			header.Set("Sudo", req.Token.UserID)
			return nil
		},
		PollInterval: 5 * time.Second,
	})
	if err != nil {
		return nil, err
	}
	repos := rest.Collection(api, rest.Endpoints{Item: "repositories/{id}", List: "user/repos?limit=50"},
		&resources.Collection[repo]{Pattern: "repos/{id}", Key: func(r repo) string { return strconv.Itoa(r.ID) }})
	issues := rest.Collection(api,
		rest.Endpoints{Item: "repos/{owner}/{repo}/issues/{number}", List: "repos/{owner}/{repo}/issues?limit=50{&state}"},
		&resources.Collection[issue]{
			Pattern: "repos/{owner}/{repo}/issues/{number}", Filters: []string{"state"},
			Key: func(i issue) string { return strconv.Itoa(i.Number) },
		})
	me := api.Route("user", resources.Route{Pattern: "me", Name: "me", Cacheable: mcp.Cacheable{TTLMs: 60_000}})
	file := api.Route("repos/{owner}/{repo}/raw/{+path}{?ref}", resources.Route{
		Pattern: "repos/{owner}/{repo}/files/{+path}{?ref}", Name: "file", Scopes: []string{"code"},
	})
	return slices.Concat(repos, issues, []resources.Route{me, file}), nil
}
