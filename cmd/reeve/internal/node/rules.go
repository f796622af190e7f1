package node

import (
	"errors"
	"fmt"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/textfile"
	"example.com/reeve/cmd/reeve/internal/settings"
)

// rulesOf picks the settings that the lifecycle depends on.
func rulesOf(s *settings.Settings) (*lifecycle.Settings, error) {
	rules := &lifecycle.Settings{
		QuietWindow:             s.ProvisioningQuietWindow,
		ProvisioningDeadline:    s.ProvisioningDeadline,
		MaxServes:               s.MaxProvisioningServes,
		RetryDelay:              s.ProvisioningRetryDelay,
		BootTimeout:             s.ProvisioningBootTimeout,
		PowerPollInterval:       s.PowerPollInterval,
		PowerMismatchReadings:   s.PowerMismatchReadings,
		PowerMaxAttempts:        s.PowerMaxAttempts,
		PowerSettleTimeout:      s.PowerSettleTimeout,
		GracefulShutdownTimeout: s.GracefulShutdownTimeout,
		PowerDownWait:           s.PowerDownWait,
		StepTimeout:             s.ReprovisioningStepTimeout,
		BMCTimeout:              s.BMCTimeout,
		BMCRetryInterval:        s.BMCRetryInterval,
		ReleaseErase:            s.ReleaseErase,
		ReleaseHold:             s.ReleaseHold,
	}
	var eraseErr, rescueErr error
	rules.EraseScript, eraseErr = readScript("release_erase_script", s.ReleaseEraseScript)
	rules.RescueScript, rescueErr = readScript("rescue_script", s.RescueScript)
	return rules, errors.Join(eraseErr, rescueErr)
}

// readScript gives no script for a setting that is not set.
func readScript(setting, path string) (lifecycle.Script, error) {
	if path == "" {
		return "", nil
	}
	text, err := textfile.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", setting, err)
	}
	script, refusal := lifecycle.ParseScript(setting, string(text))
	if refusal != nil {
		return "", refusal
	}
	return script, nil
}
