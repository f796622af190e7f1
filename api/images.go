package api

import (
	"fmt"
	"net/url"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/imagefields"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/catalog"
)

const maxImageURLBytes = 4096

func (s *service) addImageRoutes(rt *router) {
	(&catalogService[wire.ImageFields, lifecycle.Image, wire.Image]{
		service: s, catalog: s.store.Images, collection: "images", id: "Image", noun: "image",
		parse: imageOf, show: showImage, showAlone: showImageAlone,
		key: func(image *wire.Image) string { return catalog.EntryKey(image.Name, image.Tenant) },
	}).addRoutes(rt)
}

// imageOf leaves the name to the image's entry.
func imageOf(in wire.ImageFields) (image lifecycle.Image, err error) {
	if image.URL, err = parseImageURL(in.URL); err != nil {
		return image, err
	}
	if image.Checksum, err = imagefields.ParseChecksum(in.Checksum); err != nil {
		return image, problem.Invalid("checksum", err.Error())
	}
	if image.Arch, err = imagefields.ParseArch(in.Arch); err != nil {
		return image, problem.Invalid("arch", err.Error())
	}
	return image, nil
}

// parseImageURL quotes nothing: in a URL that does not parse, any part may be the password.
func parseImageURL(text string) (spec.Secret, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxImageURLBytes {
		return "", spec.TooLarge("url", len(text), maxImageURLBytes)
	}
	var cause string
	switch parsed, err := url.Parse(text); {
	case !spec.IsPrintable(text) || len(strings.Fields(text)) > 1:
		cause = "has a space or a control character; write a space as %20"
	case strings.Contains(text, "#"):
		cause = "has a #, after which nothing would reach the server; write it as %23"
	case err != nil:
		cause = fmt.Sprintf("is not a URL; in a password, write any of %q as its %%XX code", "/?@%")
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		cause = "must start with http:// or https://, since the machine downloads the image from a web server"
	case parsed.Hostname() == "":
		cause = "names no server"
	case parsed.User == nil && parsed.Port() != "" && strings.Contains(parsed.EscapedPath(), "@"):
		// In http://me:12/34@server/ the password would pass for a port and a path, which are shown.
		cause = "seems to have a / in its password; write that as %2F, or an @ in the path as %40"
	default:
		return spec.Secret(text), nil
	}
	return "", problem.Invalid("url", cause)
}

func showImage(entry catalog.Entry[lifecycle.Image]) wire.Image {
	shown, hasSecret := spec.WithoutSecrets(string(entry.Value.URL))
	return wire.Image{
		Name: entry.Name, Tenant: entry.Tenant, URL: shown, URLHasSecret: hasSecret,
		Checksum: entry.Value.Checksum, Arch: entry.Value.Arch,
		CreatedAt: entry.CreatedAt.UTC(), UpdatedAt: entry.UpdatedAt.UTC(),
	}
}

func showImageAlone(c *call, entry catalog.Entry[lifecycle.Image], tag wire.Tagged) wire.Image {
	shown := showImage(entry)
	shown.Tagged = tag
	// A tenant can use the site's image, but not change it.
	if !c.Tenant || entry.Tenant != "" {
		shown.URLDigest = c.digest(auth.ChangeCatalogs, string(entry.Value.URL))
	}
	return shown
}
