package ignore

import (
	"path"
	"slices"
	"strings"
)

// These name the files whose whole purpose is to hold a secret, in lower case.
var (
	credentialNames = []string{
		".dockercfg", ".git-credentials", ".htpasswd", ".my.cnf", ".netrc", ".npmrc", ".pgpass", ".pypirc", ".s3cfg",
		".vault-token", ".vault_pass", "_netrc", "application_default_credentials.json", "credentials",
		"credentials.csv", "credentials.json", "credentials.toml", "kubeconfig", "secring.gpg",
	}
	credentialEndings = []string{
		".jks", ".kdbx", ".key", ".keystore", ".keytab", ".kubeconfig", ".p12", ".p8", ".pem", ".pfx", ".ppk",
		".tfstate", ".tfstate.backup",
	}
	// Google Cloud's downloads start like this, and end in .json.
	credentialJSONStarts = []string{"client_secret", "service-account", "service_account"}
	sshKeyStarts         = []string{"id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"}
	credentialFolders    = []string{".aws", ".azure", ".docker", ".gnupg", ".kube", ".ssh"}
)

// IsCredential reports whether the file at name, a path from the root, is a
// well-known kind that holds keys or passwords, such as id_rsa or tls.key.
func IsCredential(name string) bool { return isCredential(name, false) }

func isCredential(name string, isDir bool) bool {
	name = strings.ToLower(name)
	for elem := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(elem, ".") && slices.Contains(credentialFolders, elem) {
			return true
		}
	}
	if isDir {
		return false
	}
	base, ending := path.Base(name), path.Ext(name)
	starts := func(start string) bool { return strings.HasPrefix(base, start) }
	return slices.Contains(credentialNames, base) ||
		slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(base, ending) }) ||
		ending == ".json" && slices.ContainsFunc(credentialJSONStarts, starts) ||
		ending != ".pub" && slices.ContainsFunc(sshKeyStarts, starts)
}
