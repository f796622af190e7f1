package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/eventlog"
)

func webhookCommand() *cobra.Command {
	return Group(&cobra.Command{Use: "webhook", Aliases: []string{"webhooks"}, Short: "Send events to your own tools"},
		webhookAddCommand(), webhookListCommand(), webhookShowCommand(), webhookTestCommand(), webhookRotateCommand(),
		webhookDeleteCommand())
}

func webhookNames(s *session) ([]string, error) {
	webhooks, err := s.api.Webhooks(s.ctx)
	return namesOf(webhooks, err, func(w wire.Webhook) string { return w.Name })
}

func eventKinds() (kinds []string) {
	for _, kind := range eventlog.Kinds() {
		kinds = append(kinds, string(kind))
	}
	slices.Sort(kinds)
	return kinds
}

func revealWebhookSecret(s *session, webhook wire.Webhook) {
	result(s, webhook, func() {
		s.log.say("This is the secret that signs the messages of webhook %s. It is shown only now.", webhook.Name)
		s.out.say("%s", webhook.Secret)
	})
}

func webhookAddCommand() *cobra.Command {
	var kinds []string
	cmd := command("add NAME", "Add a webhook and print its secret once, or replace its URL and kinds",
		func(s *session, args []string) error {
			err := s.require("url")
			fields := wire.WebhookFields{URL: s.flag("url"), Kinds: kinds}
			if err == nil && s.given("kind") && len(kinds) == 0 {
				err = usagef("--kind is empty; for all kinds, leave it out")
			}
			if err == nil && fields.URL == StandardStream {
				fields.URL, err = s.readSecret("url", "URL")
			}
			if err != nil {
				return err
			}
			s.useIdempotencyKey()
			webhook, err := s.api.PutWebhook(s.ctx, args[0], fields)
			switch {
			case err != nil:
				return err
			case webhook.Secret != "":
				revealWebhookSecret(s, webhook)
			default:
				// Standard output is for the secret, which a script may be saving.
				result(s, webhook, func() {
					s.log.say("Webhook %s is replaced, and keeps its secret. Its kinds: %s.", webhook.Name, kindsInWords(webhook))
				})
			}
			s.hint("To try it: reeve webhook test %s", webhook.Name)
			return nil
		})
	cmd.Long = cmd.Short + ".\n\n" +
		"A new webhook gets the events from now on, of all kinds unless --kind is given.\n" +
		"A host that has failed is the kind failed. The kinds are:\n\n  " +
		strings.Join(wrap(strings.Join(eventKinds(), ", "), 84), "\n  ")
	cmd.Example = "  reeve webhook add pager --url https://hooks.example/reeve --kind failed > pager.secret"
	cmd.Flags().SortFlags = false
	cmd.Flags().String("url", "", "The http or https `URL`, or - to read one with a secret from standard input.")
	cmd.Flags().StringSliceVar(&kinds, "kind", nil, "Send only this `KIND` of event. May be repeated.")
	suggest(cmd, "kind", eventKinds()...)
	addIdempotencyFlag(cmd)
	return aliased(cmd, "create")
}

func kindsInWords(w wire.Webhook) string { return cmp.Or(strings.Join(w.Kinds, ", "), "all") }

func webhookTone(state string) tone {
	switch wire.WebhookState(state) {
	case wire.WebhookActive:
		return good
	case wire.WebhookPaused:
		return busy
	default:
		return bad
	}
}

func pendingEvents(w wire.Webhook) string { return number(w.Pending) + when(w.MorePending, "+") }

func lagInWords(w wire.Webhook) string {
	return when(w.LagSeconds > 0, shortDuration(time.Duration(w.LagSeconds*float64(time.Second))))
}

func webhookListCommand() *cobra.Command {
	return aliased(command("list", "List webhooks", func(s *session, _ []string) error {
		webhooks, err := s.api.Webhooks(s.ctx)
		if err != nil {
			return err
		}
		listing(s, webhooks, []column[wire.Webhook]{
			{title: "NAME", value: func(w wire.Webhook) string { return w.Name }},
			{title: "STATE", value: func(w wire.Webhook) string { return string(w.State) }, tone: webhookTone},
			{title: "PENDING", value: pendingEvents},
			{title: "LAG", value: lagInWords},
			{title: "URL", value: func(w wire.Webhook) string { return w.URL + when(w.URLHasSecret, "/…") }},
			{title: "KINDS", wide: true,
				value: func(w wire.Webhook) string { return cmp.Or(strings.Join(w.Kinds, ","), "all") }},
			{title: "PROBLEM", optional: true, prose: true,
				value: func(w wire.Webhook) string { return when(w.FailingSince != nil, w.LastError) }},
		}, "No webhooks. Add one with: reeve webhook add NAME --url URL")
		return nil
	}), "ls")
}

func webhookShowCommand() *cobra.Command {
	return aliased(completing(webhookNames, command("show NAME", "Show a webhook, and how its deliveries stand",
		func(s *session, args []string) error {
			webhook, err := s.api.Webhook(s.ctx, args[0])
			if err == nil {
				result(s, webhook, func() { printFields(s.out, webhookFields(webhook)...) })
			}
			return err
		})), "get")
}

func webhookFields(w wire.Webhook) []shownField {
	nextTry := optionalMoment(w.NextTry)
	switch w.State {
	case wire.WebhookDisabled:
		nextTry = "none, until the receiver takes a test: reeve webhook test " + w.Name
	case wire.WebhookPaused:
		nextTry = "when the restored site is resumed: reeve site resume"
	default:
	}
	var gap []string
	if w.Gap != nil {
		gap = []string{w.Gap.Message, "the receiver has not been told yet"}
		if w.GapToldAt != nil {
			gap[1] = "the receiver was told at " + moment(*w.GapToldAt)
		}
	}
	return []shownField{
		field("Name", w.Name),
		field("URL", w.URL, when(w.URLHasSecret, "(its user, path and query are not shown)")),
		field("Kinds", kindsInWords(w)),
		field("State", string(w.State)).in(webhookTone(string(w.State))),
		field("Position", "event "+number(w.Position)),
		field("Pending", pendingEvents(w)),
		field("Lag", cmp.Or(lagInWords(w), "none")),
		field("Last delivery", cmp.Or(optionalMoment(w.DeliveredAt), "none")),
		field("Failing since", optionalMoment(w.FailingSince),
			when(w.Failures > 0, count(w.Failures, "failure")+" in a row")),
		field("Last error", w.LastError, optionalMoment(w.LastErrorAt)),
		field("Next try", nextTry),
		field("Gap", gap...),
		field("Old secret", when(w.PreviousSecretUntil != nil, "signs too until "+optionalMoment(w.PreviousSecretUntil))),
		field("Created", moment(w.CreatedAt)),
		field("Changed", when(w.UpdatedAt.After(w.CreatedAt), moment(w.UpdatedAt))),
	}
}

func webhookTestCommand() *cobra.Command {
	cmd := command("test NAME", "Send a signed test message, and say what the receiver answers",
		func(s *session, args []string) error {
			test, err := s.api.TestWebhook(s.ctx, args[0])
			if err != nil {
				return err
			}
			result(s, test, func() {
				if test.Delivered {
					s.out.say("The receiver answered %d to the message %s, in %.0f ms.", test.Status, test.MessageID,
						1000*test.Seconds)
				}
			})
			if !test.Delivered {
				return exitf(exitFailed, "webhook %s did not take the test message: %s", args[0], test.Error)
			}
			return nil
		})
	cmd.Long = cmd.Short + ".\n\nIf it takes the message, a failing or disabled webhook is tried again at once."
	return completing(webhookNames, cmd)
}

func webhookRotateCommand() *cobra.Command {
	cmd := command("rotate NAME", "Print a new secret for a webhook", func(s *session, args []string) error {
		s.useIdempotencyKey()
		webhook, err := s.api.RotateWebhookSecret(s.ctx, args[0], wire.WebhookRotation{Overlap: s.flag("overlap")})
		if err != nil {
			return err
		}
		revealWebhookSecret(s, webhook)
		if until := webhook.PreviousSecretUntil; until != nil {
			s.hint("The old secret signs too until %s.", moment(*until))
		}
		return nil
	})
	cmd.Flags().String("overlap", "", "Sign with the old secret too for this `DURATION`. The default is 24h; 0s ends it.")
	addIdempotencyFlag(cmd)
	return completing(webhookNames, cmd)
}

func webhookDeleteCommand() *cobra.Command {
	return deleteCommand("Webhook", "Delete a webhook, and drop what it has not been sent", webhookNames,
		func(s *session, name string) error { return s.api.DeleteWebhook(s.ctx, name) })
}
