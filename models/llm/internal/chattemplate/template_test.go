package chattemplate

import (
	_ "embed"
	"encoding/json"
	"flag"
	"os"
	"runtime"
	"strings"
	"testing"
)

//go:embed testdata/cases.json
var storedCases []byte

var casesFlag = flag.String("cases", "", "a `file` from testdata/generate.py, in place of the stored cases")

type testCase struct {
	Name, Source string
	Runs         []struct {
		Messages []Message
		Extra    map[string]json.RawMessage
		Want     *string // nil if Jinja fails
	}
}

func readCases(t testing.TB) (cases []testCase) {
	data, err := storedCases, error(nil)
	if *casesFlag != "" {
		data, err = os.ReadFile(*casesFlag)
	}
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func render(source string, messages []Message, extra map[string]any) (string, error) {
	template, err := Parse(source)
	if err != nil {
		return "", err
	}
	return template.Render(messages, Vars{BOS: "<s>", EOS: "</s>", AddGenerationPrompt: true, Extra: extra})
}

func TestMatchesJinja(t *testing.T) {
	for _, c := range readCases(t) {
		for i, run := range c.Runs {
			extra := map[string]any{}
			for name, value := range run.Extra {
				extra[name] = value
			}
			switch got, err := render(c.Source, run.Messages, extra); {
			case run.Want == nil && err == nil:
				t.Errorf("%s, run %d: got %.200q, but Jinja fails", c.Name, i, got)
			case run.Want != nil && err != nil:
				t.Errorf("%s, run %d: %v", c.Name, i, err)
			case run.Want != nil && got != *run.Want:
				t.Errorf("%s, run %d:\ngot  %q\nwant %q", c.Name, i, got, *run.Want)
			}
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"\n{{ raise_exception('No system role') }}": "line 2: No system role",
		"\n\n{{ user.name }}":                       `line 3: "user" is undefined`,
		"{{ 1 | wordwrap }}":                        `the filter "wordwrap" is not supported`,
		"{% for x in y %}\n{% endif %}":             `line 2: the tag "endif" is out of place`,
	} {
		if _, err := render(source, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got the error %v, want %q", source, err, want)
		}
	}
}

func TestRunawayTemplatesAreStopped(t *testing.T) {
	const work, deep = "too much time or memory", "deep"
	grow := func(start, step, end string) string {
		return "{% set n = namespace(x=" + start + ") %}{% for i in range(999) %}{% set n.x = " + step + " %}{% endfor %}" + end
	}
	for source, want := range map[string]string{
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                                   deep,
		"{% macro f(a=f()) %}{% endmacro %}{{ f() }}":                                       deep,
		"{{ " + strings.Repeat("(", 1000) + " }}":                                           deep,
		"{{ " + strings.Repeat("not ", 1000) + " }}":                                        deep,
		"{{ 1" + strings.Repeat("+1", 1000) + " }}":                                         deep,
		strings.Repeat("{% if 1 %}", 1000):                                                  deep,
		grow("[]", "[n.x]", "{{ n.x }}"):                                                    deep,
		grow("'a'", "n.x ~ n.x", ""):                                                        work,
		grow("'aa'", "n.x.replace('a', n.x)", ""):                                           work,
		grow("[]", "[n.x, n.x] if i < 99 else n.x", "{{ n.x == n.x }}"):                     work,
		"{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}": work,
		"{{ 'a' * 999999999999 }}":                                                          work,
		"{{ [[1]] | tojson(indent=99999999) }}":                                             work,
		"{{ 9 ** 9999 }}":                                                                   "too large",
		strings.Repeat(" ", maxSource+1):                                                    "above the limit",
	} {
		if _, err := render(source, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got the error %v, want %q", source, err, want)
		}
	}
}

func TestLongConversationsFitTheBudget(t *testing.T) {
	var messages []Message
	for range 1000 {
		messages = append(messages, Message{"user", strings.Repeat("word ", 100)}, Message{"assistant", "Yes."})
	}
	for _, c := range readCases(t)[:3] {
		if got, err := render(c.Source, messages, nil); err != nil || strings.Count(got, "Yes.") != 1000 {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}

// FuzzRender checks that no template panics or hangs.
func FuzzRender(f *testing.F) {
	if runtime.GOOS == "js" {
		f.Skip("a browser has no file system")
	}
	for _, c := range readCases(f) {
		f.Add(c.Source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got, err := render(source, []Message{{"user", "Hi"}}, nil); err != nil && got != "" {
			t.Errorf("got %q with the error %v", got, err)
		}
	})
}
