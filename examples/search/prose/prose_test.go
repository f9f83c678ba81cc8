package prose

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCutKeepsSentencesWhole(t *testing.T) {
	for _, sentence := range []string{
		"We asked Dr. Smith and Mrs. Jones about the results of the trial. ",
		"It was J. R. R. Tolkien, e.g. In The Hobbit, who said so (see Fig. 3). ",
		"The U.S. Senate paid $3.50 for it on Jan. 5, didn't it? ",
		"He said, “It isn’t.” ",
		"Whatever it was, it wasn't. ",
		"東京は日本の首都で、人口が最も多い。",
	} {
		// Each lead moves the limit to another place in the sentence.
		for lead := range len(sentence) {
			text := "X" + strings.Repeat("x", lead) + " " + strings.Repeat(sentence, 2*MaxPassage/len(sentence))
			pieces := slices.Collect(Cut(text))
			for _, piece := range pieces {
				if len(piece) > MaxPassage || !strings.HasSuffix(piece, sentence) {
					t.Fatalf("bad piece %q", piece)
				}
			}
			if strings.Join(pieces, "") != text || len(pieces) > 3 {
				t.Fatalf("%q became %q", text, pieces)
			}
		}
	}
}

func TestCutFallsBackToWordsAndCharacters(t *testing.T) {
	for _, unit := range []string{"worded ", "東"} {
		text := strings.Repeat(unit, 1000)
		pieces := slices.Collect(Cut(text))
		for _, piece := range pieces {
			if len(piece) > MaxPassage || !utf8.ValidString(piece) || !strings.HasSuffix(piece, unit) {
				t.Errorf("bad piece %q", piece)
			}
		}
		if strings.Join(pieces, "") != text {
			t.Errorf("the pieces of %q do not add up", unit)
		}
	}
}

func TestParagraphsJoinWrappedLines(t *testing.T) {
	for text, want := range map[string][]string{
		"Hi Ann,\r\n\r\nThe loom that we ordered in the spring arrived on\r\nMonday, and it seems to work as well as we hoped.\r\n" +
			"Come and see it.\r\nThanks,\r\nBob\r\n": {
			"Hi Ann,",
			"The loom that we ordered in the spring arrived on Monday, and it seems to work as well as we hoped. Come and see it.",
			"Thanks,", "Bob",
		},
		"I have booked an appointment next week with Dr.\nSmith.": {"I have booked an appointment next week with Dr. Smith."},
		"> Could you send the figures for the whole of the\n> year?\n>\n> > Sure.\nYes.": {
			"Could you send the figures for the whole of the year?", "Sure.", "Yes.",
		},
		"- the first item is long enough to need a second\n  line of its own, and fills that one up as well\n- the second": {
			"- the first item is long enough to need a second line of its own, and fills that one up as well", "- the second",
		},
		"THE SOFTWARE IS PROVIDED AS IS, WITHOUT ANY\nWARRANTY OF ANY KIND, EXPRESS OR IMPLIED, AND\n" +
			"IN NO EVENT SHALL THE AUTHORS BE LIABLE FOR\nANY CLAIM.": {
			"THE SOFTWARE IS PROVIDED AS IS, WITHOUT ANY WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, AND " +
				"IN NO EVENT SHALL THE AUTHORS BE LIABLE FOR ANY CLAIM.",
		},
		"The night train leaves from platform nine.\nTomato seedlings want six hours of sun.\nThe goalkeeper saved two penalties in the\n" +
			"final, and a third in the shoot-out.\nThe weft passes over and under the warp.": {
			"The night train leaves from platform nine.", "Tomato seedlings want six hours of sun.",
			"The goalkeeper saved two penalties in the final, and a third in the shoot-out.", "The weft passes over and under the warp.",
		},
		"東京は日本の首都であり、人口が最も多い都\n市である。": {"東京は日本の首都であり、人口が最も多い都市である。"},
		" \n\n": nil,
	} {
		if got := Paragraphs(text); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParagraphsLeaveListsAlone(t *testing.T) {
	long := strings.Repeat("A paragraph on one line. ", 8) + "It has no full stop"
	for _, lines := range [][]string{
		{"milk", "eggs", "bread"},
		{"The night train leaves from platform nine.", "Tomato seedlings want six hours of sun.", "No full stop here"},
		{"Central bank raises rates to slow inflation", "Goalkeeper saves two penalties in the final"},
		{"1. Preheat the oven and grease a deep round tin", "2. Bake for an hour."},
		{long, long, "The end."},
		{ // sentences, of which one lacks its full stop
			"The night train to Vienna leaves from platform nine.", "Tomato seedlings want six hours of direct sun",
			"The goalkeeper saved two penalties in the final.", "On a loom, the weft passes over and under the warp.",
		},
		{
			"the night train to Vienna leaves from platform nine.", "tomato seedlings want six hours of direct sun.",
			"the goalkeeper saved two penalties in the final.", "my cat likes to sleep on the warm windowsill", "I like tea",
		},
		{ // headlines, of which one has a mark at its end
			"Central bank raises rates to slow inflation", "Why do octopuses squeeze through small gaps?",
			"Goalkeeper saves two penalties in the final", "Night train to Vienna returns after ten years",
		},
	} {
		if got := Paragraphs(strings.Join(lines, "\n")); !slices.Equal(got, lines) {
			t.Errorf("got %q, want %q", got, lines)
		}
	}
}
