package node

import (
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
		ReleaseErase:            lifecycle.EraseMode(s.ReleaseErase),
		ReleaseHold:             s.ReleaseHold,
	}
	if s.ReleaseEraseScript == "" {
		return rules, nil
	}
	text, err := textfile.ReadFile(s.ReleaseEraseScript)
	if err != nil {
		return nil, fmt.Errorf("release_erase_script: %w", err)
	}
	script, refusal := lifecycle.ParseScript("release_erase_script", string(text))
	if refusal != nil {
		return nil, refusal
	}
	rules.EraseScript = script
	return rules, nil
}
