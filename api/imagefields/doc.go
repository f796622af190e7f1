// Package imagefields reads an image's checksum and architecture as people paste them, for the API and for its clients.
package imagefields
