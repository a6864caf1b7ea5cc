package policy

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// These describe the files whose whole purpose is to hold a secret, in lower case.
var (
	credentialNames = set(
		".boto", ".dev.vars", ".dockercfg", ".dockerconfigjson", ".envrc", ".flaskenv", ".git-credentials", ".my.cnf", ".netrc", ".npmrc",
		".pgpass", ".pypirc", ".s3cfg", ".terraformrc", ".vault-token", ".vault_pass", ".vault_pass.txt", ".vault_password", "_netrc",
		"credentials", "credentials.tfrc.json", "htpasswd", "kubeconfig", "secring.gpg",
	)
	keyEndings = set(".htpasswd", ".jks", ".kdbx", ".key", ".keystore", ".keytab", ".kubeconfig", ".ovpn", ".p12", ".p8", ".pem", ".pfx", ".ppk")

	// A file with one of these after a dot is a credential file, as prod.tfvars.json is.
	credentialParts = set("secret", "tfstate", "tfvars")

	// A file of data is a credential file if it is named after one of secretWords.
	dataEndings = set(".cfg", ".conf", ".config", ".csv", ".ini", ".json", ".local", ".properties", ".toml", ".txt", ".xml", ".yaml", ".yml")
	secretWords = set("credentials", "secret", "secrets")

	// Google Cloud's downloads start like this, and end in .json.
	cloudKeyStarts = []string{"client_secret", "service-account", "service_account", "serviceaccountkey"}
	sshKeyStarts   = []string{"id_dsa", "id_ecdsa", "id_ed25519", "id_rsa", "ssh_host_"}

	credentialFolders = set(".aws", ".azure", ".gnupg", ".kube", ".secrets", ".ssh")

	sampleWords      = set("dist", "example", "examples", "sample", "schema", "template", "tmpl", "tpl")
	backupEndings    = set(".backup", ".bak", ".old", ".orig", ".save", ".swp")
	publicEndings    = set(".c", ".go", ".h", ".java", ".js", ".md", ".pub", ".py", ".rb", ".rs", ".sh", ".ts")
	environmentSigns = []string{"pyvenv.cfg", "conda-meta"}
)

func set(members ...string) map[string]bool {
	s := map[string]bool{}
	for _, member := range members {
		s[member] = true
	}
	return s
}

// ruleOfName returns the rule that the entry name of a folder falls under by its
// name alone, if that is one that tracking does not lift.
func ruleOfName(folder, name string, isDir bool) rule {
	// Windows drops the dots and spaces at the end of a name.
	name = strings.ToLower(strings.TrimRight(name, ". "))
	switch {
	case name == ".git", runtime.GOOS == "windows" && mayBeAlias(name):
		return gitFolder
	case credentialFolders[name], !isDir && isCredential(name):
		return credential
	case name == "config.json" && strings.EqualFold(path.Base(folder), ".docker"):
		return credential
	}
	return none
}

// mayBeAlias reports whether Windows could take name for another: a short name
// such as GIT~1, or a stream such as .env::$DATA.
func mayBeAlias(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	rest := strings.TrimRight(stem, "0123456789")
	return len(stem) <= 8 && rest != stem && strings.HasSuffix(rest, "~") || strings.Contains(name, ":")
}

func isCredential(name string) bool {
	name = strings.TrimRight(name, "~")
	if ending := path.Ext(name); backupEndings[ending] {
		name = strings.TrimSuffix(name, ending)
	}
	ending := path.Ext(name)
	starts := func(start string) bool { return strings.HasPrefix(name, start) }
	if credentialNames[name] || keyEndings[ending] {
		return true
	}
	holdsSecrets := ending == ".env" || starts(".env.") || starts(".env-") || starts(".env_") ||
		!publicEndings[ending] && slices.ContainsFunc(sshKeyStarts, starts) ||
		ending == ".json" && slices.ContainsFunc(cloudKeyStarts, starts) ||
		hasSecretPart(name, dataEndings[ending])
	return holdsSecrets && !isSample(name)
}

// hasSecretPart looks at the parts of name between its dots.
func hasSecretPart(name string, isData bool) bool {
	first := true
	for part := range strings.SplitSeq(name, ".") {
		if !first && credentialParts[part] || isData && (secretWords[lastWord(part)] || !first && part == "env") {
			return true
		}
		first = false
	}
	return strings.HasSuffix(name, ".secrets")
}

// isSample reports whether name is like .env.example or example.tfvars.
func isSample(name string) bool {
	return sampleWords[lastWord(name)] || sampleWords[lastWord(strings.TrimSuffix(name, path.Ext(name)))]
}

func lastWord(s string) string { return s[strings.LastIndexAny(s, ".-_")+1:] }
