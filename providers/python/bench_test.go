package python_test

import (
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/locktest"
)

var repeat, each = locktest.Repeat, locktest.Each

// eachPackage joins the text of each package, which has %[1]d for its number. One
// in five is compiled, and has 60 wheels: in real files the mean is about 13.
func eachPackage(count int, text func(requires []int, wheels int) string) string {
	var all strings.Builder
	for i := range count {
		wheels := 1
		if i%5 == 0 {
			wheels = 60
		}
		all.WriteString(each([]int{i}, text(locktest.Requires(i, count), wheels)))
	}
	return all.String()
}

// BenchmarkRead has lock files as the tools write them.
func BenchmarkRead(b *testing.B) {
	hash := strings.Repeat("a1", 32)
	url := "https://files.example/packages/a1/a1/" + hash[4:] + "/package-%[1]d-1.2.3"
	const wheel = "-cp313-cp313-manylinux_2_17_x86_64.whl"
	const head = "name = \"package-%[1]d\"\nversion = \"1.2.3\"\n"
	for _, lock := range []struct {
		file string
		text func(count int) string
	}{
		{"uv.lock", func(count int) string {
			rest := `", hash = "sha256:` + hash + `", size = 123456, upload-time = "2025-01-01T00:00:00.000Z" }`
			return "version = 1\n[[package]]\nname = \"app\"\nsource = { editable = \".\" }\ndependencies = [" + repeat(60, `{ name = "package-%d" },`) + "]\n" +
				eachPackage(count, func(requires []int, wheels int) string {
					return "[[package]]\n" + head + "source = { registry = \"https://pypi.example/simple\" }\ndependencies = [\n" + each(requires, "    { name = \"package-%d\" },\n") +
						"]\nsdist = { url = \"" + url + ".tar.gz" + rest + "\nwheels = [\n" + strings.Repeat(`    { url = "`+url+wheel+rest+",\n", wheels) + "]\n\n"
				})
		}},
		{"poetry.lock", func(count int) string {
			return eachPackage(count, func(requires []int, wheels int) string {
				file := func(end string) string {
					return `    {file = "package-%[1]d-1.2.3` + end + `", hash = "sha256:` + hash + "\"},\n"
				}
				return "[[package]]\n" + head + "description = \"A package that does one thing well\"\noptional = false\npython-versions = \">=3.10\"\ngroups = [\"main\"]\nfiles = [\n" +
					strings.Repeat(file(wheel), wheels) + file(".tar.gz") + "]\n\n[package.dependencies]\n" + each(requires, "package-%d = \">=1.2\"\n") +
					"\n[package.extras]\ntest = [\"pytest (>=8)\", \"coverage\", \"mypy\", \"ruff\"]\n\n"
			}) + "[metadata]\nlock-version = \"2.1\"\n"
		}},
		{"pylock.toml", func(count int) string {
			rest := `", upload-time = 2025-01-01T00:00:00Z, size = 123456, hashes = { sha256 = "` + hash + `" } }`
			return "lock-version = \"1.0\"\n" + eachPackage(count, func(_ []int, wheels int) string {
				return "[[packages]]\n" + head + "index = \"https://pypi.example/simple\"\nsdist = { url = \"" + url + ".tar.gz" + rest +
					"\nwheels = [\n" + strings.Repeat(`    { url = "`+url+wheel+rest+",\n", wheels) + "]\n\n"
			})
		}},
	} {
		b.Run(lock.file, func(b *testing.B) {
			format.Bench(b, func(count int) files {
				return files{"pyproject.toml": "[project]\ndependencies = [" + repeat(60, `"package-%d",`) + "]", lock.file: lock.text(count)}
			})
		})
	}
}

func BenchmarkReal(b *testing.B) { format.BenchReal(b) }

func BenchmarkWorst(b *testing.B) {
	const site = ".venv/lib/python3.13/site-packages/"
	for name, project := range map[string]files{
		"uv": {"uv.lock": "version = 1\npackage = [{name='last'}," + repeat(160_000, "{name='%d'},") + "]"},
		"poetry": {"poetry.lock": "metadata = {}\npackage = [{name='last'}," +
			repeat(316, "{name='a',version='%d',dependencies.a='"+strings.Repeat(">0,", 60)+"'},") + "]"},
		"pylock":       {"pylock.toml": "lock-version = '1'\npackages = [{name='last'}," + repeat(160_000, "{name='%d'},") + "]"},
		"requirements": {"requirements.txt": strings.Repeat("a\n", 256<<10), ".venv/pyvenv.cfg": "", site + "last-1.dist-info/METADATA": ""},
		"metadata": {"requirements.txt": "", ".venv/pyvenv.cfg": "",
			site + "last-1.dist-info/METADATA": "Requires-Dist: a;" + repeat(35_000, "extra=='%x'")},
	} {
		b.Run(name, func(b *testing.B) { format.BenchWorst(b, "packages/last", project) })
	}
	b.Run("manifest", func(b *testing.B) {
		format.BenchWorst(b, "manifest", files{"pyproject.toml": repeat(49_000, "%x=1\n")})
	})
}
