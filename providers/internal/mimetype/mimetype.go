// Package mimetype tells a file's MIME type from its name.
package mimetype

import (
	"path"
	"strings"
)

// The tables are fixed because package mime consults the machine's own, so
// that replicas could disagree, and some call a .ts file a video.
var textTypes = map[string]string{
	".c":        "text/x-c",
	".cc":       "text/x-c++",
	".cjs":      "text/javascript",
	".cpp":      "text/x-c++",
	".cs":       "text/x-csharp",
	".css":      "text/css",
	".csv":      "text/csv",
	".go":       "text/x-go",
	".h":        "text/x-c",
	".hpp":      "text/x-c++",
	".htm":      "text/html",
	".html":     "text/html",
	".ics":      "text/calendar",
	".j2":       "text/x-jinja",
	".java":     "text/x-java",
	".jinja":    "text/x-jinja",
	".jinja2":   "text/x-jinja",
	".js":       "text/javascript",
	".json":     "application/json",
	".jsonl":    "application/jsonl",
	".jsx":      "text/javascript",
	".log":      "text/plain",
	".markdown": "text/markdown",
	".md":       "text/markdown",
	".mjs":      "text/javascript",
	".py":       "text/x-python",
	".rb":       "text/x-ruby",
	".rs":       "text/x-rust",
	".sh":       "text/x-shellscript",
	".sql":      "application/sql",
	".svg":      "image/svg+xml",
	".toml":     "application/toml",
	".ts":       "text/x-typescript",
	".tsv":      "text/tab-separated-values",
	".tsx":      "text/x-typescript",
	".txt":      "text/plain",
	".xml":      "application/xml",
	".yaml":     "application/yaml",
	".yml":      "application/yaml",
}

var binaryTypes = map[string]string{
	".avif":  "image/avif",
	".bin":   "application/octet-stream",
	".bmp":   "image/bmp",
	".docx":  "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	".flac":  "audio/flac",
	".gif":   "image/gif",
	".gz":    "application/gzip",
	".ico":   "image/vnd.microsoft.icon",
	".jpeg":  "image/jpeg",
	".jpg":   "image/jpeg",
	".mp3":   "audio/mpeg",
	".mp4":   "video/mp4",
	".ogg":   "audio/ogg",
	".otf":   "font/otf",
	".pdf":   "application/pdf",
	".png":   "image/png",
	".pptx":  "application/vnd.openxmlformats-officedocument.presentationml.presentation",
	".tar":   "application/x-tar",
	".tif":   "image/tiff",
	".tiff":  "image/tiff",
	".ttf":   "font/ttf",
	".wasm":  "application/wasm",
	".wav":   "audio/wav",
	".webm":  "video/webm",
	".webp":  "image/webp",
	".woff":  "font/woff",
	".woff2": "font/woff2",
	".xlsx":  "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".zip":   "application/zip",
}

// ByName returns "" if only the content can tell.
func ByName(name string) (mimeType string, binary bool) {
	ext := strings.ToLower(path.Ext(name))
	if mimeType, ok := binaryTypes[ext]; ok {
		return mimeType, true
	}
	return textTypes[ext], false
}
