package settings

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	kindBool = "bool"
	kindInt  = "int"
	kindList = "list"
	kindPath = "path"

	// maxDuration leaves room for sums and doublings of durations.
	maxDuration = 10 * 365 * 24 * time.Hour
)

// value reads, shows and checks one field. No error quotes the text of a field that may hold a secret.
type value struct {
	kind  string
	parse func(string) error
	show  func() string
	check func() error
}

func anyValue() error { return nil }

func text(field *string, kind string, check func(string) error) value {
	return value{
		kind:  kind,
		parse: func(s string) error { *field = s; return nil },
		show:  func() string { return *field },
		check: func() error { return check(*field) },
	}
}

func path(field *string, check func(string) error) value { return text(field, kindPath, check) }

func baseURL(field *string) value {
	v := text(field, "url", checkBaseURL)
	v.parse = func(s string) error { *field = strings.TrimRight(s, "/"); return nil }
	return v
}

func duration(field *time.Duration, least time.Duration) value {
	return value{
		kind: "duration",
		parse: func(s string) (err error) {
			if *field, err = time.ParseDuration(s); err != nil {
				return fmt.Errorf("%q is not a duration: write a number and a unit (ms, s, m or h), such as 90s or 1h30m", s)
			}
			return nil
		},
		show: func() string { return showDuration(*field) },
		check: func() error {
			if *field < least || *field > maxDuration {
				return fmt.Errorf("%s is out of range: give %s to %s", showDuration(*field), least, showDuration(maxDuration))
			}
			return nil
		},
	}
}

// showDuration writes 15m for 15m0s, and 1h for 1h0m0s.
func showDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func count(field *int, least, most int) value {
	return value{
		kind: kindInt,
		parse: func(s string) (err error) {
			if *field, err = strconv.Atoi(s); err != nil {
				return fmt.Errorf("%q is not a whole number from %d to %d", s, least, most)
			}
			return nil
		},
		show: func() string { return strconv.Itoa(*field) },
		check: func() error {
			if *field < least || *field > most {
				return fmt.Errorf("%d is out of range: give %d to %d", *field, least, most)
			}
			return nil
		},
	}
}

func toggle(field *bool) value {
	return value{
		kind: kindBool,
		parse: func(s string) error {
			switch strings.ToLower(s) {
			case "true", "yes", "on", "1":
				*field = true
			case "false", "no", "off", "0":
				*field = false
			default:
				return fmt.Errorf("%q is neither true nor false", s)
			}
			return nil
		},
		show:  func() string { return strconv.FormatBool(*field) },
		check: anyValue,
	}
}

func choice[T ~string](field *T, allowed ...T) value {
	return value{
		kind:  "string",
		parse: func(s string) error { *field = T(strings.ToLower(s)); return nil },
		show:  func() string { return string(*field) },
		check: func() error {
			if !slices.Contains(allowed, *field) {
				return fmt.Errorf("%q is not one of %q", *field, allowed)
			}
			return nil
		},
	}
}

func level(field *slog.Level) value {
	return value{
		kind: "string",
		parse: func(s string) error {
			if strings.EqualFold(s, "warning") {
				s = "warn"
			}
			if field.UnmarshalText([]byte(s)) != nil {
				return fmt.Errorf("%q is not one of debug, info, warn and error", s)
			}
			return nil
		},
		show:  func() string { return strings.ToLower(field.String()) },
		check: anyValue,
	}
}

func networks(field *[]netip.Prefix) value {
	return value{
		kind: kindList,
		parse: func(s string) error {
			*field = nil
			var problems []error
			for _, item := range strings.FieldsFunc(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
				if address, err := netip.ParseAddr(item); err == nil {
					address = address.Unmap()
					*field = append(*field, netip.PrefixFrom(address, address.BitLen()))
				} else if prefix, err := netip.ParsePrefix(item); err == nil {
					*field = append(*field, prefix.Masked())
				} else {
					problems = append(problems, fmt.Errorf("%q is neither an IP address nor a range such as 192.0.2.0/24", item))
				}
			}
			return errors.Join(problems...)
		},
		show: func() string {
			items := make([]string, len(*field))
			for i, prefix := range *field {
				items[i] = prefix.String()
			}
			return strings.Join(items, ",")
		},
		check: anyValue,
	}
}
