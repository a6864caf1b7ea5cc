package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// vendorToken matches the tokens whose issuers mark them with a prefix.
var vendorToken = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`(?:gh[pousr]|github_pat)_\w{16,}`,                    // GitHub
	`gl(?:pat|dt|rt|ptt|cbt|oas|soat)-[\w.-]{16,}`,        // GitLab
	`(?:xox[abeprs]|xapp)-[\w-]{16,}`,                     // Slack
	`(?:[sr]k_(?:live|test)|whsec)_\w{12,}`,               // Stripe
	`(?:sk|xai|pplx|nvapi)-[\w-]{20,}`,                    // Anthropic, OpenAI and others
	`(?:AKIA|ASIA)[A-Z0-9]{16}`,                           // AWS
	`(?:AIza|GOCSPX-|ya29\.)[\w-]{20,}`,                   // Google
	`(?:npm|hf|gsk|r8|sbp|ntn|pul|glsa|glc|figd)_\w{20,}`, // npm, Hugging Face, Groq and others
	`(?:do[por]_v1|shp(?:at|ss|ca|pa)|lin_api|dckr_pat|rubygems|sntry[su])_[\w-]{20,}`,
	`(?:pypi-|hv[sb]\.|PMAK-|ATATT|tskey-|sq0(?:atp|csp)-|AGE-SECRET-KEY-1)[\w=-]{20,}`,
	`dapi[0-9a-f]{32}`,                      // Databricks
	`SG\.[\w-]{16,}\.[\w-]{16,}`,            // SendGrid
	`(?:bot)?\d{8,10}:AA[\w-]{30,}`,         // Telegram
	`eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}`, // a signed JSON Web Token
}, "|") + `)`)

// tokenLen returns the length of the well-known token that s starts with, or 0.
func tokenLen(s string) int {
	// Each is one long run of such bytes, and few runs are that long.
	const shortest = 18
	if len(s) < shortest {
		return 0
	}
	for i := range shortest {
		if !isAlnum(s[i]) && strings.IndexByte("_-.:", s[i]) < 0 {
			return 0
		}
	}
	if isEncodedPrivateKey(s) {
		return base64Len(s)
	}
	token := vendorToken.FindString(s)
	if token == "" || isMadeOfWords(clip(token, maxValueBytes)) && !strings.HasPrefix(token, "xox") {
		return 0 // It is a name, such as npm_config_registry_address.
	}
	if tail := token[len(token)-8:]; strings.Trim(tail, "xX*") == "" {
		return 0 // It only shows the form.
	}
	return len(token)
}

// isEncodedPrivateKey reports whether s starts with a PEM private key in
// base64, as Kubernetes stores one.
func isEncodedPrivateKey(s string) bool {
	const encodedDashes, headerBytes = "LS0tLS1CRUdJTi", 48
	if !strings.HasPrefix(s, encodedDashes) {
		return false
	}
	header, _ := base64.StdEncoding.DecodeString(clip(s, headerBytes)) // It returns what it could decode.
	return strings.Contains(string(header), "PRIVATE")
}

// base64Len returns the length of the base64 text that s starts with.
func base64Len(s string) int {
	n := 0
	for n < len(s) && (isAlnum(s[n]) || s[n] == '+' || s[n] == '/' || s[n] == '=') {
		n++
	}
	return n
}
