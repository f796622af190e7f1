// Package warnings finds the site's warnings, which GET /site lists, and puts them into words.
package warnings
