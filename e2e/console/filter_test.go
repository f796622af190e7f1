//go:build e2e

package console

import (
	"slices"
	"strings"
)

func (s scene) groupsByNone() {
	s.goTo("#/?group=label.gpu")
	groups := func(titles ...string) {
		s.t.Helper()
		s.await("[...document.querySelectorAll('#map h3')].map((title) => title.firstChild.data).join('|') == %q",
			strings.Join(titles, "|"))
	}
	groups("gpu=", "gpu=h100", "gpu=None", "no gpu label")
	s.search("serve-budget")
	groups("gpu=None", "no gpu label")
	s.shows(failedLong, "panics")
	s.search("")
	s.await("document.querySelectorAll('.cell').length == %d", len(s.machines)+1)
}

func (s scene) filtersByPhrases() {
	inHallA := []string{failedLong, "rented"}
	for text, hosts := range map[string][]string{
		`room=Hall A`:              inHallA,
		`room="Hall A"`:            inHallA,
		`"room=Hall A"`:            inHallA,
		`room='Hall A'`:            inHallA,
		`room=“Hall A”`:            inHallA,
		`room="hall a`:             inHallA,
		`  ROOM=hall   A `:         inHallA,
		`"Hall A"`:                 inHallA,
		`room=Hall A in use`:       {"rented"},
		`failed room=Hall A`:       {failedLong},
		`room=Hall`:                {"held"},
		`room="Hall C"`:            {},
		`size=19" wide`:            {"serviced"},
		`in use`:                   {"rented"},
		`"in use"`:                 {"rented"},
		`maintenance`:              {"serviced"},
		`problem`:                  {"complains"},
		`acme/web-1`:               {"rented"},
		`tenant=acme`:              {"rented"},
		`held off`:                 {"held"},
		`pool h100 power off`:      {freeLong, longest},
		`pool=spare no rack label`: {"fw-3"},
		`ProvisioningFailed`:       {failedLong, "panics"},
		`the fan tray is missing`:  {"complains"},
		`locked`:                   {"held"},
		`ready room=Hall A`:        {},
		`in-use room=Hall A`:       inHallA,
		`needs attention`:          {"complains", failedLong, "panics"},
		`may power on before`:      {"held"},
	} {
		// A filter that changed nothing would leave the last one's hosts.
		s.search("no-such-host")
		s.shows()
		s.search(text)
		if shown := s.shownHosts(); !slices.Equal(shown, hosts) {
			s.t.Errorf("%s finds %v, want %v", text, shown, hosts)
		}
	}
}

// narrowsByCode expects the hosts that the button has counted, which are those that the filter had found.
func (s scene) narrowsByCode() {
	const code = `#attention-codes [value="bmc-unreachable"]`
	// The host that failed its update has ReprovisioningFailed.
	s.click(`#attention-codes [value="ProvisioningFailed"]`)
	s.shows(failedLong, "panics")
	s.search("pool h100 bmc-unreachable")
	s.shows(longest)
	s.click(code + `[aria-pressed="true"]`)
	s.shows(failedLong, freeLong, longest)
	s.search("needs attention")
	s.click(code)
	s.await("search.value == 'needs attention bmc-unreachable'")
}

func (s scene) shownHosts() []string {
	return read[[]string](s.browser, "[...document.querySelectorAll('.cell')].map((cell) => cell.dataset.host)")
}

// filtersByPrintedWords takes what the page prints of each host, and tries it whole, by its parts and word by word. It
// does so in one go, so that no host changes in between.
func (s scene) filtersByPrintedWords() {
	s.sees("#attention-list", "complains")
	s.sees("#locks", "held")
	outcome := read[struct {
		Tried  int
		Missed []string
	}](s.browser, `(() => {
		const printed = [...document.querySelectorAll('.cell')].flatMap((cell) => {
			const links = document.querySelectorAll(':is(#attention, #locks) [href="' + cell.getAttribute('href') + '"]');
			const entries = [...links].flatMap((link) => [...link.closest('li').querySelectorAll('.tag, .brief, .named .end')]);
			const lines = [cell.ariaLabel, cell.lastChild.textContent,
				...entries.filter((part) => !part.querySelector('time')).map((part) => part.textContent)];
			const texts = lines.flatMap((line) => [line, ...line.split(' · '), ...line.split(' ')]);
			return [...new Set(texts)].map((text) => [cell.dataset.host, text]);
		});
		const missed = printed.filter(([host, text]) => {
			search.value = text;
			search.dispatchEvent(new Event('input'));
			return !document.querySelector('.cell[data-host="' + host + '"]');
		});
		return { tried: printed.length, missed: missed.map((pair) => pair.join(': ')) };
	})()`)
	if outcome.Tried < 10*len(s.machines) || len(outcome.Missed) > 0 {
		s.t.Errorf("of %d texts, the filter misses %q", outcome.Tried, outcome.Missed)
	}
}
