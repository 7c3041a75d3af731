package fieldtext

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/contract"
)

// FlagSet is the flags of a command.
type FlagSet interface {
	Func(name, usage string, set func(string) error)
	BoolFunc(name, usage string, set func(string) error)
}

// DefineFlags defines the flags that hop create and hop edit share. Each sets its field only if it is given, and "" clears it.
func DefineFlags(flags FlagSet, to *contract.LinkFields) {
	for _, field := range All {
		if field.Flags != nil {
			field.Flags(flags, to)
		}
	}
}

// TextFlag defines a flag for a text, of which "" is null.
func TextFlag(flags FlagSet, field *contract.Optional[string], name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*field = contract.NullIfZero(text)
		return nil
	})
}

// NumberFlag defines a flag for a whole number, of which 0 and "" are null.
func NumberFlag[Number int | int64](flags FlagSet, field *contract.Optional[Number], name, usage string) {
	flags.Func(name, usage, func(text string) error {
		n, err := strconv.Atoi(cmp.Or(text, "0"))
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		*field = contract.NullIfZero(Number(n))
		return nil
	})
}

// SwitchFlag defines a flag that is true by itself, and can be given as false.
func SwitchFlag(flags FlagSet, field *contract.Optional[bool], name, usage string) {
	flags.BoolFunc(name, usage, func(text string) error {
		isOn, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		*field = contract.Some(isOn)
		return nil
	})
}

// NamesFlag defines a flag for a list of names, of which "" is null.
func NamesFlag(flags FlagSet, field *contract.Optional[[]string], name, usage string) {
	listFlag(flags, field, parseTags, name, usage)
}

// listFlag defines a flag that can be repeated.
func listFlag[Item any](flags FlagSet, field *contract.Optional[[]Item], parse func(string) ([]Item, error), name, usage string) {
	flags.Func(name, usage, func(text string) error {
		if text == "" {
			*field = contract.Null[[]Item]()
			return nil
		}
		items, err := parse(text)
		if field.Value == nil {
			*field = contract.Some([]Item{})
		}
		field.Value = append(field.Value, items...)
		return err
	})
}

// TimeFlag defines a flag for a time as people type one. dateAlone says what a date with no time means.
func TimeFlag(flags FlagSet, field *contract.Optional[string], dateAlone TimeOfDay, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		at, err := ParseWhen(text, time.Now(), dateAlone)
		*field = contract.NullIfZero(at)
		return err
	})
}

// partFlag defines a flag for one text of a field that has several.
func partFlag[Parts any](flags FlagSet, whole *contract.Optional[Parts], part *contract.Optional[string], name, usage string) {
	flags.Func(name, usage, func(text string) error {
		whole.Present = true
		*part = contract.NullIfZero(text)
		return nil
	})
}

func campaignFlags(flags FlagSet, to *contract.LinkFields) {
	define := func(name string, parameter *contract.Optional[string]) {
		partFlag(flags, &to.UTM, parameter, "utm-"+name, "add utm_"+name+" with this `value`")
	}
	utm := &to.UTM.Value
	define("source", &utm.Source)
	define("medium", &utm.Medium)
	define("campaign", &utm.Campaign)
	define("term", &utm.Term)
	define("content", &utm.Content)
}

func cardFlags(flags FlagSet, to *contract.LinkFields) {
	card := &to.Card.Value
	partFlag(flags, &to.Card, &card.Title, "card-title", "the `title` of the link's preview in chats and social networks")
	partFlag(flags, &to.Card, &card.Description, "card-description", "the `text` of that preview")
	partFlag(flags, &to.Card, &card.Image, "card-image", "the `URL` of that preview's picture")
}

func parseTags(text string) ([]string, error) { return ParseList(text), nil }

// parseViewers takes "team" for nobody besides the team.
func parseViewers(text string) ([]string, error) {
	return slices.DeleteFunc(ParseList(text), func(name string) bool { return name == "team" }), nil
}

// parseRule takes url last, so that it may hold commas.
func parseRule(text string) ([]contract.Rule, error) {
	notARule := fmt.Errorf("%q is not a rule such as device=ios,country=DE,language=fr,url=https://example.org", text)
	conditions, address, hasURL := strings.Cut(text, ",url=")
	if !hasURL {
		return nil, notARule
	}
	rule := contract.Rule{URL: address}
	for condition := range strings.SplitSeq(conditions, ",") {
		name, value, _ := strings.Cut(condition, "=")
		switch name {
		case "device":
			rule.Device = value
		case "country":
			rule.Country = value
		case "language":
			rule.Language = value
		default:
			return nil, notARule
		}
	}
	return []contract.Rule{rule}, nil
}

func parseArm(text string) ([]contract.Arm, error) {
	weightText, address, _ := strings.Cut(text, "=")
	colon := strings.LastIndexByte(weightText, ':')
	weight, err := strconv.Atoi(weightText[colon+1:])
	if err != nil {
		return nil, fmt.Errorf("%q is not a weight and a URL, such as 50=https://example.org/a", text)
	}
	return []contract.Arm{{Name: weightText[:max(colon, 0)], URL: address, Weight: weight}}, nil
}
