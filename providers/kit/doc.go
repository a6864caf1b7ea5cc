// Package kit holds what any provider of resources needs: reading a folder's
// files without leaving it, watching them, and masking secrets.
//
// A [Folder] does the first two. A handler can return its errors as they are:
// they name the file, hold no path of the machine, and are fit to show to a
// client.
package kit
