package layout

import (
	"errors"
	"io"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/fat"
)

// ErrUnseen is a reader's error for a part of the image that has not come yet.
var ErrUnseen = errors.New("this part of the image has not been read yet")

// SeedLabel is the label by which cloud-init finds a seed.
const SeedLabel = "CIDATA"

var (
	espKinds = []string{"c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "ef"}
	// Firmware also boots from a FAT partition that is not marked as an ESP.
	fatKinds = []string{basicData.String(), "01", "04", "06", "0b", "0c", "0e"}
)

// Contents is what has been seen in an image's partitions.
type Contents struct {
	// OldSeeds are the partitions that cloud-init would take for its seed.
	OldSeeds []Partition

	table *Table
	// loaders has the best first.
	loaders []Loader
	// unseenLoaders is set if more may be found in the rest of the image.
	unseenLoaders bool
}

// ReadContents looks into the partitions. It leaves out what the reader answers with [ErrUnseen].
func (t *Table) ReadContents(image io.ReaderAt) (*Contents, error) {
	c := &Contents{table: t}
	for _, kinds := range [][]string{espKinds, fatKinds} {
		for _, p := range t.Partitions {
			if !slices.Contains(kinds, p.kind) {
				continue
			}
			loaders, err := findLoaders(p, io.NewSectionReader(image, p.Start, p.Size))
			if unreadable(err) {
				return nil, err
			}
			c.loaders = append(c.loaders, loaders...)
			c.unseenLoaders = c.unseenLoaders || errors.Is(err, ErrUnseen)
		}
	}
	for _, p := range t.Partitions {
		seed, err := isSeed(io.NewSectionReader(image, p.Start, p.Size))
		if unreadable(err) {
			return nil, err
		}
		if seed {
			c.OldSeeds = append(c.OldSeeds, p)
		}
	}
	return c, nil
}

func unreadable(err error) bool {
	return err != nil && !errors.Is(err, ErrUnseen) && !errors.Is(err, fat.ErrInvalid) && !errors.Is(err, io.EOF)
}

func isSeed(partition io.ReaderAt) (bool, error) {
	volume, err := fat.Open(partition)
	if errors.Is(err, fat.ErrInvalid) {
		descriptor := make([]byte, 72)
		_, err := partition.ReadAt(descriptor, isoMagicOffset-1)
		label := strings.TrimRight(string(descriptor[40:]), " \x00")
		return has(descriptor, 1, "CD001") && strings.EqualFold(label, SeedLabel), err
	}
	if err != nil {
		return false, err
	}
	root, err := volume.List(fat.Entry{})
	labelled := func(e fat.Entry) bool { return e.IsLabel && strings.EqualFold(e.Name, SeedLabel) }
	return strings.EqualFold(volume.BootLabel, SeedLabel) || slices.ContainsFunc(root, labelled), err
}
