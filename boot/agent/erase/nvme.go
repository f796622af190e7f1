package erase

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

// From the NVMe base specification.
const (
	opGetLogPage = 0x02
	opIdentify   = 0x06
	opFormat     = 0x80
	opSanitize   = 0x84

	allNamespaces      = 0xffffffff
	identifyNamespace  = 0
	identifyController = 1

	userDataErase = 1
	cryptoErase   = 2
)

const (
	commandTimeout = time.Minute
	// Most formats take seconds, but a drive gives no estimate.
	formatTimeout = 4 * time.Hour
)

// controller is what Identify Controller says of erasing.
type controller struct {
	cryptoSanitize, blockSanitize bool
	format, cryptoFormat          bool
	// formatsAll is set if a format changes every namespace, and refusesAll if it must still name one.
	formatsAll, refusesAll bool
}

func identify(d device, structure, namespace uint32) ([]byte, error) {
	data := blockio.AlignedBuffer(4096)
	return data, d.nvmeAdmin(nvmeCommand{
		opcode: opIdentify, namespace: namespace, dword10: structure, data: data, timeout: commandTimeout,
	})
}

func nvmeCapabilities(namespaces []*target) capabilities {
	drive := namespaces[0].device
	data, err := identify(drive, identifyController, 0)
	if err != nil {
		return capabilities{notes: []string{"the drive did not say what it offers: " + err.Error()}}
	}
	oacs, sanicap, fna := binary.LittleEndian.Uint16(data[256:]), binary.LittleEndian.Uint32(data[328:]), data[524]
	c := controller{
		cryptoSanitize: sanicap&1 != 0, blockSanitize: sanicap&2 != 0,
		format: oacs&2 != 0, formatsAll: fna&1 != 0, cryptoFormat: fna&4 != 0, refusesAll: fna&8 != 0,
	}

	var can capabilities
	if sanicap&7 != 0 {
		can.makeWritable = sanitizer{drive}.makeWritable
	}
	if c.cryptoSanitize {
		can.methods = append(can.methods, sanitizer{drive}.method("NVMe crypto sanitize", sanitizeCrypto))
	}
	if c.blockSanitize {
		can.methods = append(can.methods, sanitizer{drive}.method("NVMe block sanitize", sanitizeBlocks))
	}
	if len(can.methods) == 0 {
		can.notes = append(can.notes, "the drive has no crypto or block sanitize")
	}
	if !c.format {
		if len(can.methods) == 0 {
			can.notes = append(can.notes, "the drive has no format command")
		}
		return can
	}
	if c.cryptoFormat {
		can.methods = append(can.methods, c.formatMethod("NVMe format with crypto erase", cryptoErase, namespaces))
	}
	can.methods = append(can.methods, c.formatMethod("NVMe format with user data erase", userDataErase, namespaces))
	return can
}

func (c controller) formatMethod(name string, erase uint32, namespaces []*target) method {
	run := func(ctx context.Context, targets []*target, report func(float64)) error {
		if c.formatsAll {
			targets = namespaces
		}
		commands := make([]nvmeCommand, len(targets))
		for i, t := range targets {
			var err error
			if commands[i], err = formatCommand(t.device, erase); err != nil {
				return err
			}
			if c.formatsAll && commands[i].dword10 != commands[0].dword10 {
				return errors.New("it would give one sector format to namespaces that have different ones")
			}
		}
		if c.formatsAll {
			commands = commands[:1]
			if !c.refusesAll {
				commands[0].namespace = allNamespaces
			}
		}
		return withEstimatedProgress(formatTimeout, report, func() error {
			for i, command := range commands {
				if err := context.Cause(ctx); err != nil {
					return err
				}
				if err := targets[i].nvmeAdmin(command); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return method{kind: protocol.NVMeFormat, name: name, run: run}
}

// formatCommand keeps the namespace's sector format, metadata and protection as they are.
func formatCommand(d device, erase uint32) (nvmeCommand, error) {
	id, err := d.namespaceID()
	if err != nil {
		return nvmeCommand{}, fmt.Errorf("reading the namespace's number: %w", err)
	}
	data, err := identify(d, identifyNamespace, id)
	if err != nil {
		return nvmeCommand{}, fmt.Errorf("reading the namespace's format: %w", err)
	}
	flbas, dps := uint32(data[26]), uint32(data[29])
	formatLowAndMetadata, formatHigh, protection := flbas&0x1f, flbas>>5&3, dps&0xf
	return nvmeCommand{
		opcode: opFormat, namespace: id, timeout: formatTimeout,
		dword10: formatLowAndMetadata | protection<<5 | erase<<9 | formatHigh<<12,
	}, nil
}
