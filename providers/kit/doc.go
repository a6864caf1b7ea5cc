// Package kit reads and watches the files of a folder for a provider of
// resources: without leaving the folder, and only those that the [Policy] serves.
//
// A handler can return the errors of a [Folder] as they are: they name the file,
// hold no path of the machine, and are fit to show to a client.
package kit
