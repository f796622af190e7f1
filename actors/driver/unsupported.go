package driver

import (
	"context"

	"example.com/reeve/actors/spec"
)

// unsupported answers in place of the optional capabilities that a driver lacks.
type unsupported struct{}

func cannot(what, advice string) error {
	return &BMCError{
		Kind: Unsupported, Permanent: true,
		Message: "Reeve cannot " + what + " over this BMC's protocol; " + advice,
	}
}

func cannotUpdate() error { return cannot("read or update firmware", "use the vendor's own tools") }

func cannotErase() error {
	return cannot("erase drives", "use a wipe script, or clean the host and mark it clean")
}

func (unsupported) Task(context.Context, Access, string) (TaskReport, error) {
	return TaskReport{State: TaskMissing}, nil
}

// Activity must not fail: the rules hold a power-off back while a BMC does not say what it is writing.
func (unsupported) Activity(context.Context, Access) ([]TaskReport, error) {
	return nil, nil
}

func (unsupported) Firmware(context.Context, Access, Update) (Inventory, error) {
	return Inventory{}, cannotUpdate()
}

func (unsupported) ListFirmware(context.Context, Access) ([]Component, error) {
	return nil, cannotUpdate()
}

func (unsupported) StartUpdate(context.Context, Access, Update) (string, error) {
	return "", cannotUpdate()
}

func (unsupported) Drives(context.Context, Access) ([]Drive, error) {
	return nil, cannotErase()
}

func (unsupported) EraseDrive(context.Context, Access, string) (string, error) {
	return "", cannotErase()
}

func (unsupported) ResetBMC(context.Context, Access) error {
	return cannot("restart a BMC", "restart it by its own interface")
}

func (unsupported) Facts(context.Context, Access) (Facts, error) {
	const unread = "this BMC's protocol does not say what the machine holds; the agent does, as in reeve host inspect"
	return Facts{Unread: []string{unread}}, nil
}

func cannotChangePassword() error {
	return cannot("change a password", "change it by the BMC's own interface, and then in the host's registration")
}

func (unsupported) ChangePassword(context.Context, Access, spec.Secret) error {
	return cannotChangePassword()
}

func (unsupported) CheckPassword(context.Context, Access) (spec.Secret, error) {
	return "", cannotChangePassword()
}

func (unsupported) OpenConsole(context.Context, Access, Backlog) (Console, error) {
	return nil, cannot("reach a serial port", "give the host a bmc.console")
}
