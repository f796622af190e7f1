package ipxe

import (
	"bytes"
	"context"
	"net/url"
	"path"
	"slices"
	"strings"
)

type image struct {
	name    string
	url     *url.URL
	data    []byte
	cmdline string
	// isKernel is set by the kernel command too, so that any file can stand in for a kernel.
	isKernel bool
}

func (img *image) isScript() bool { return isScript(img.data) }

func isScript(data []byte) bool {
	return bytes.HasPrefix(data, []byte("#!ipxe")) || bytes.HasPrefix(data, []byte("#!gpxe"))
}

func (in *interpreter) find(name string) *image {
	for _, img := range in.images {
		if img.name == name {
			return img
		}
	}
	return nil
}

func (in *interpreter) free(img *image) {
	in.images = slices.DeleteFunc(in.images, func(other *image) bool { return other == img })
	if in.selected == img {
		in.selected = nil
	}
}

// acquire downloads the image that opts names and keeps it in memory.
func (in *interpreter) acquire(ctx context.Context, s *script, opts options) (*image, errno) {
	if opts.invalid || len(opts.rest) == 0 {
		return nil, errInvalid
	}
	address, code := resolve(s.url, opts.rest[0])
	if code != 0 {
		return nil, code
	}
	data, code := in.download(ctx, address, opts.timeout)
	if code != 0 {
		return nil, code
	}
	img := &image{
		name: opts.name, url: address, data: data, cmdline: strings.Join(opts.rest[1:], " "),
		isKernel: bytes.HasPrefix(data, []byte("MZ")),
	}
	if img.name == "" {
		img.name = path.Base(address.Path)
	}
	in.images = append(in.images, img)
	return img, 0
}

// pick gives the image in memory that opts names, and downloads it only if there is none.
func (in *interpreter) pick(ctx context.Context, s *script, opts options) (*image, errno) {
	if len(opts.rest) > 0 {
		if img := in.find(opts.rest[0]); img != nil {
			if len(opts.rest) > 1 {
				img.cmdline = strings.Join(opts.rest[1:], " ")
			}
			return img, 0
		}
	}
	return in.acquire(ctx, s, opts)
}

func (in *interpreter) kernel(ctx context.Context, s *script, args []string) errno {
	img, code := in.pick(ctx, s, parseOptions(args))
	if code != 0 {
		return code
	}
	if in.RefuseKernel() {
		in.free(img)
		return errForbidden
	}
	img.isKernel = len(img.data) > 0 && img.data[0] != '<' && !img.isScript()
	in.selected = img
	return 0
}

func (in *interpreter) imgargs(args []string) errno {
	if len(args) == 0 || in.find(args[0]) == nil {
		return errNoSuchThing
	}
	in.find(args[0]).cmdline = strings.Join(args[1:], " ")
	return 0
}

func (in *interpreter) imgfree(names []string) errno {
	if len(names) == 0 {
		in.images, in.selected = nil, nil
	}
	for _, name := range names {
		img := in.find(name)
		if img == nil {
			return errNoSuchThing
		}
		in.free(img)
	}
	return 0
}

func (in *interpreter) chain(ctx context.Context, s *script, args []string) errno {
	opts := parseOptions(args)
	img, code := in.selected, check(in.selected != nil, errNoSuchThing)
	if len(opts.rest) > 0 {
		img, code = in.pick(ctx, s, opts)
	}
	if code != 0 {
		return code
	}
	// A running image is not on the list of loaded ones.
	in.free(img)
	switch {
	case img.isScript() && opts.replace:
		s.replacement, s.done = img, true
		return 0
	case img.isScript():
		code = in.runScript(ctx, img)
	case img.isKernel:
		return in.startKernel(img)
	case in.UEFI || len(img.data) == 0:
		code = errNotBootable
	default:
		// BIOS takes any unknown file for a boot program, and jumps into it.
		return in.leave(Stuck, "hung in "+img.name+", which is neither a script nor a kernel")
	}
	if !opts.autofree {
		in.images = append(in.images, img)
	}
	return code
}

// startKernel appends every other loaded image to the initrd, wanted or not.
func (in *interpreter) startKernel(kernel *image) errno {
	seen := map[string]bool{}
	for _, img := range in.images {
		if img.isKernel || img.isScript() || seen[img.name] {
			return in.leave(Stuck, "kernel panic: "+img.name+" was left loaded and spoils the initrd")
		}
		seen[img.name] = true
	}
	named := func(img *image) bool { return slices.Contains(strings.Fields(kernel.cmdline), "initrd="+img.name) }
	if in.UEFI && len(in.images) > 0 && !slices.ContainsFunc(in.images, named) {
		return in.leave(Stuck, "kernel panic: UEFI needs initrd=NAME on the kernel line")
	}
	return in.leave(BootedKernel, kernel.cmdline)
}
