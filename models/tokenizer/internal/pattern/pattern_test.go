package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weftgpu/weft/internal/testing/property"
)

// The tests of package tokenizer compare every piece of syntax with Oniguruma. These are of the matcher's own workings.

func matches(t interface{ Fatal(...any) }, pattern, text string) []Span {
	p, err := Compile(pattern)
	if err != nil {
		t.Fatal(pattern, ": ", err)
	}
	return new(Matcher).AppendMatches(nil, p, []byte(text))
}

// randomPattern returns a pattern that package regexp reads alike, and that matches no empty string.
func randomPattern(t *rapid.T, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom([]string{"a", "b", "é", ".", "[ab]", "[^a]"}).Draw(t, "atom")
	}
	form := rapid.SampledFrom([]string{
		"%s%s", "(?:%s|%s)", "(?:%s)*%s", "%s(?:%s)*", "(?:%s)+?%s", "%s(?:%s)?", "(?:%s)??%s", "(?:%s){1,3}%s", "%s(?:%s){2}",
	}).Draw(t, "form")
	return fmt.Sprintf(form, randomPattern(t, depth-1), randomPattern(t, rapid.IntRange(0, depth-1).Draw(t, "depth")))
}

var randomText = rapid.StringOfN(rapid.SampledFrom([]rune("aaabbé\n")), 0, 30, -1)

func TestAgreesWithPackageRegexp(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		pattern, text := randomPattern(t, 3), randomText.Draw(t, "text")
		if rapid.Bool().Draw(t, "may be empty") {
			pattern = "(?:" + pattern + ")*"
		}
		var want []Span
		for _, match := range regexp.MustCompile(pattern).FindAllStringIndex(text, -1) {
			want = append(want, Span{match[0], match[1]})
		}
		if got := matches(t, pattern, text); !slices.Equal(got, want) {
			t.Fatalf("%s in %q: got %v, want %v", pattern, text, got, want)
		}
	})
}

// A lookaround is tried at each position with the memo that the earlier ones left.
func TestLookarounds(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		body, text := randomPattern(t, 3), randomText.Draw(t, "text")
		starts, ends := regexp.MustCompile(`\A(?:`+body+`)`), regexp.MustCompile(`(?:`+body+`)\z`)
		for opening, holds := range map[string]func(i int) bool{
			"(?=":  func(i int) bool { return starts.MatchString(text[i:]) },
			"(?!":  func(i int) bool { return !starts.MatchString(text[i:]) },
			"(?<=": func(i int) bool { return ends.MatchString(text[:i]) },
			"(?<!": func(i int) bool { return !ends.MatchString(text[:i]) },
		} {
			var want []Span
			for i := range text + "." {
				if holds(i) {
					want = append(want, Span{i, i})
				}
			}
			if got := matches(t, opening+body+")", text); !slices.Equal(got, want) {
				t.Fatalf("%s%s) in %q: got %v, want %v", opening, body, text, got, want)
			}
		}
	})
}

// Plain backtracking takes quadratic or exponential time on each of these, which would fail the test at its timeout.
func TestTimeIsLinear(t *testing.T) {
	const n = 1 << 19
	for pattern, want := range map[string]int{`(a+)+b`: 0, `(a|aa)*b`: 0, `a*b|a`: n, `a(?=a*$)`: n, `a(?!a*b)`: n, `(?<=^a*)a`: n} {
		if got := matches(t, pattern, strings.Repeat("a", n)); len(got) != want {
			t.Errorf("%s has %d matches, want %d", pattern, len(got), want)
		}
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for pattern, want := range map[string]string{
		`(a`: "not closed", `a)`: "closes no group", `[a`: "not closed", `a\`: "ends too soon", `*`: "nothing to repeat",
		`[b-a]`: "out of order", `a{3,2}`: "out of order", `a{99999999999999999999}`: "above 1000", `\x{110000}`: "not a character",
		`\xE9`: "not a character", `\p{Klingon}`: "Klingon", `\pL`: "in braces", `[[:alpha:]]`: "POSIX", `(?>a)`: "(?>", `\K`: `\K`,
		`(ab)++`: "possessive", `(a*)*`: "may be empty", `((a{999}){999}){999}`: "too large", `(((){999}){999}){999}`: "too large",
		strings.Repeat("(", 100): "nests", strings.Repeat("a", 1<<15): "longer than",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", pattern, err, want)
		}
	}
}
