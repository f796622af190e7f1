package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func imageCommand() *cobra.Command {
	cmd := Group(&cobra.Command{
		Use: "image", Aliases: []string{"images"}, Short: "Name the disk images that instances are installed from",
		Long: "Name the disk images that instances are installed from.\n\n" + whoseEntries,
	}, imageAddCommand(), imageListCommand(), imageShowCommand(), imageDeleteCommand())
	addTenantFlag(cmd)
	return cmd
}

const whoseEntries = "An operator's are the site's, which every tenant may use. A tenant's are its own, and\n" +
	"come before the site's of the same name."

func ownerInWords(tenant string) string {
	return cmp.Or(when(tenant != "", "tenant "+tenant), "the site")
}

func ownerColumn[Entry any](tenant func(Entry) string) column[Entry] {
	return column[Entry]{title: "TENANT", value: func(e Entry) string { return cmp.Or(tenant(e), "(site)") }}
}

func imageNames(s *session) ([]string, error) {
	images, err := s.api.Images(s.tenant()).List(s.ctx)
	all, err := namesOf(images, err, func(i wire.Image) string { return i.Name })
	return slices.Compact(all), err
}

func imageAddCommand() *cobra.Command {
	cmd := command("add NAME", "Store or replace an image's URL and checksum", func(s *session, args []string) error {
		if err := s.require("url", "checksum"); err != nil {
			return err
		}
		fields := wire.ImageFields{URL: s.flag("url"), Checksum: s.flag("checksum"), Arch: s.flag("arch")}
		if fields.URL == StandardStream {
			var err error
			if fields.URL, err = s.readSecret("url", "URL"); err != nil {
				return err
			}
		}
		s.useIdempotencyKey()
		image, err := s.api.Images(s.tenant()).Put(s.ctx, args[0], fields)
		if err == nil {
			done(s, image, "Image %s of %s is %s.", image.Name, ownerInWords(image.Tenant),
				cmp.Or(when(image.UpdatedAt.After(image.CreatedAt), "replaced"), "stored"))
			s.hint("To install it: reeve instance create --image %s --ssh-key FILE", image.Name)
		}
		return err
	})
	cmd.Long = "Store or replace an image's URL and checksum.\n\n" +
		"The image is a whole disk, raw or qcow2, plain or under zstd, gzip or xz. The machine\n" +
		"fetches it, never Reeve, so a wrong URL shows only at an install."
	cmd.Example = "  reeve image add debian-12 --url http://images.example/debian-12.qcow2 \\\n" +
		"      --checksum \"$(sha256sum debian-12.qcow2)\""
	cmd.Flags().SortFlags = false
	cmd.Flags().String("url", "", "The http or https `URL`, or - to read one with a secret from standard input.")
	cmd.Flags().String("checksum", "", "The file's `CHECKSUM`, as sha256:DIGITS, sha512:DIGITS or a line of sha256sum.")
	choice(cmd, "arch", "The only `ARCH` that it runs on", "amd64", "arm64")
	addIdempotencyFlag(cmd)
	return aliased(cmd, "create")
}

func imageListCommand() *cobra.Command {
	return aliased(command("list", "List images", func(s *session, _ []string) error {
		images, err := s.api.Images(s.tenant()).List(s.ctx)
		if err != nil {
			return err
		}
		listing(s, images, []column[wire.Image]{
			{title: "NAME", value: func(i wire.Image) string { return i.Name }},
			ownerColumn(func(i wire.Image) string { return i.Tenant }),
			{title: "ARCH", value: func(i wire.Image) string { return i.Arch }, optional: true},
			{title: "AGE", value: func(i wire.Image) string { return age(i.UpdatedAt) }},
			{title: "CHECKSUM", value: func(i wire.Image) string { return i.Checksum }, wide: true},
			{title: "URL", value: func(i wire.Image) string { return i.URL }},
		}, "No images. Add one with: reeve image add NAME --url URL --checksum CHECKSUM")
		return nil
	}), "ls")
}

func imageShowCommand() *cobra.Command {
	return aliased(completing(imageNames, command("show NAME", "Show an image", func(s *session, args []string) error {
		i, err := s.api.Images(s.tenant()).Get(s.ctx, args[0])
		if err != nil {
			return err
		}
		result(s, i, func() {
			printFields(s.out, field("Name", i.Name), field("Owner", ownerInWords(i.Tenant)),
				field("URL", i.URL, when(i.URLHasSecret, "(its user, password and query are not shown)")),
				field("Checksum", i.Checksum), field("Arch", i.Arch), field("Created", moment(i.CreatedAt)),
				field("Replaced", when(i.UpdatedAt.After(i.CreatedAt), moment(i.UpdatedAt))))
		})
		return nil
	})), "get")
}

func imageDeleteCommand() *cobra.Command {
	return deleteCommand("Image", "Delete an image; the instances that have it keep it", imageNames,
		func(s *session, name string) error { return s.api.Images(s.tenant()).Delete(s.ctx, name) })
}
