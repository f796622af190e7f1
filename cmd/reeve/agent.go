package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/cmd/reeve/internal/agentbuild"
	"example.com/reeve/cmd/reeve/internal/cli"
	"example.com/reeve/cmd/reeve/internal/settings"
)

func agentCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "agent", Short: "Build the agent, which installs, erases and inspects hosts"},
		agentBuildCommand(), agentCheckCommand())
}

func agentBuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Put the agent's boot files into agent_dir",
		Long: "Put the agent's kernel and initramfs into agent_dir. Debian's kernel and firmware are downloaded with apt,\n" +
			"and not installed. Give the settings that `reeve serve` has. A running Reeve uses the files at once.",
		Example: "  reeve agent build\n  sudo reeve agent build --config /etc/reeve/reeve.toml --arch arm64",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	settings.AddFlags(flags, "data_dir", "agent_dir")
	var options agentbuild.Options
	flags.StringVar((*string)(&options.Arch), "arch", "",
		"The hosts' `architecture`: amd64 or arm64. (default: the kernel package's, or this machine's)")
	flags.StringVar(&options.KernelPackage, "kernel-package", "", "A linux-image .deb `file` to take the kernel from.")
	flags.BoolVar(&options.NoFirmware, "no-firmware", false,
		"Leave out the firmware that some network cards need, and the names of PCI devices.")
	simulated := flags.Bool("simulated", false, "Put in small files that only simulated machines can boot.")
	cmd.MarkFlagsMutuallyExclusive("simulated", "kernel-package")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Arch != "" && !slices.Contains(agentfiles.Arches(), options.Arch) {
			return fmt.Errorf("--arch: the agent runs on amd64 and arm64, not on %q", options.Arch)
		}
		s, err := readAgentSettings(cmd)
		if err != nil {
			return err
		}
		// The files hold no secret, and the service's user must read what root has built.
		defer syscall.Umask(syscall.Umask(0o022))
		folder, err := makeAgentFolder(&s)
		if err != nil {
			return err
		}
		if *simulated {
			return installSimulatedAgent(cmd.OutOrStdout(), folder, options.Arch)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		options.Progress = cmd.ErrOrStderr()
		built, err := agentbuild.Build(ctx, options)
		if err == nil {
			err = folder.Install(built)
		}
		if err != nil {
			return err
		}
		if err := folder.Check(""); err != nil {
			cmd.PrintErrf("Warning: %v\n", err)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Built the agent for %s on Linux %s: %d MB in %s.\n", built.Arch,
			built.KernelVersion, (len(built.Kernel)+len(built.Initramfs))/1e6, filepath.Join(string(folder), string(built.Arch)))
		return err
	}
	return cmd
}

// readAgentSettings refuses settings that lead to no agent_dir.
func readAgentSettings(cmd *cobra.Command) (settings.Settings, error) {
	s, err := settings.Read(cmd.Flags(), os.Environ())
	if err == nil && s.AgentDir == "" {
		err = s.Check("data_dir")
	}
	return s, err
}

// makeAgentFolder finds a folder that cannot be written before anything is downloaded.
func makeAgentFolder(s *settings.Settings) (agentfiles.Folder, error) {
	folder := s.AgentFolder()
	var err error
	if s.AgentDir == "" {
		// The site's secrets will be kept there.
		err = os.MkdirAll(s.DataDir, 0o700)
	}
	if err == nil {
		err = os.MkdirAll(string(folder), 0o755)
	}
	if err == nil {
		err = unix.Access(string(folder), unix.W_OK)
	}
	if err != nil {
		return "", fmt.Errorf("the boot files cannot be put into %s: %w: "+
			"run this as root or as the folder's owner, or give --data-dir", folder, err)
	}
	return folder, nil
}

// installSimulatedAgent serves both architectures unless it is given one.
func installSimulatedAgent(out io.Writer, folder agentfiles.Folder, only protocol.Arch) error {
	const smallestRealKernel = 1 << 20
	arches := agentfiles.Arches()
	if only != "" {
		arches = []protocol.Arch{only}
	}
	for _, arch := range arches {
		place := filepath.Join(string(folder), string(arch))
		if kernel, err := os.Stat(filepath.Join(place, agentfiles.Kernel)); err == nil && kernel.Size() > smallestRealKernel {
			return fmt.Errorf("%s has real boot files, which simulated machines can boot too: "+
				"leave out --simulated, or remove that folder", place)
		}
	}
	for _, arch := range arches {
		if err := folder.InstallSimulated(arch); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(out, "Put boot files for simulated machines into %s. A real machine cannot boot them.\n", folder)
	return err
}

func agentCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Say whether the agent's boot files belong to this Reeve",
		Args:  cobra.NoArgs,
	}
	settings.AddFlags(cmd.Flags(), "data_dir", "agent_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := readAgentSettings(cmd)
		if err != nil {
			return err
		}
		if err := s.AgentFolder().Check(""); err != nil {
			return fmt.Errorf("%s: %w", s.AgentFolder(), err)
		}
		for _, arch := range agentfiles.Arches() {
			state := "up to date"
			if errors.Is(s.AgentFolder().Check(arch), agentfiles.ErrMissing) {
				state = "not built"
			}
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", arch, state); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
