"""Text from the target is cut between characters, wherever the limit falls."""
import pytest

# Euro signs have three bytes, so with 0 to 2 letters before them a limit falls on each of those bytes.
PROGRAMS = {
    "long.c": ("struct note", r'''// build: cc -g "$SRC" -o "$OUT"
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        struct note { char *apart; char within[400]; } *notes[3];
        int main(void) {
            for (int i = 0; i < 3; i++) {
                notes[i] = calloc(1, sizeof **notes);
                memset(notes[i]->within, 'a', i);
                for (int count = 0; count < 100; count++)
                    strcat(notes[i]->within, "\u20ac");
                notes[i]->apart = strdup(notes[i]->within);
            }
            char byte;
            return write(1, "ready\n", 6) + read(0, &byte, 1) < 0;
        }'''),
    "long.cpp": ("Note", r'''// build: c++ -g "$SRC" -o "$OUT"
        #include <string>
        #include <unistd.h>
        struct Note { std::string text; long number; } *notes[3];
        int main() {
            for (int i = 0; i < 3; i++) {
                notes[i] = new Note{std::string(i, 'a')};
                for (int count = 0; count < 100; count++)
                    notes[i]->text += "\u20ac";
            }
            char byte;
            return write(1, "ready\n", 6) + read(0, &byte, 1) < 0;
        }'''),
    "long.go": ("main.Note", r'''// build: cp "$SRC" main.go && CGO_ENABLED=0 GOFLAGS= go build -o "$OUT" main.go
        package main
        import ("os"; "strings")
        type Note struct { text string; bytes []byte }
        var notes [3]*Note
        func main() {
            for i := range notes {
                text := strings.Repeat("a", i) + strings.Repeat("\u20ac", 100)
                notes[i] = &Note{text, []byte(text)}
            }
            os.Stdout.WriteString("ready\n")
            os.Stdin.Read(make([]byte, 1))
            os.Exit(len(notes[0].text))
        }'''),
    "long.lua": ("Note", r'''-- build: cp "$SRC" "$OUT"
        -- run: lua5.4 "$OUT"
        local meta = {__name = "Note"}
        notes = {}
        for i = 0, 2 do
            notes[i + 1] = setmetatable({text = ("a"):rep(i) .. ("\u{20ac}"):rep(100)}, meta)
        end
        print("ready")
        io.stdout:flush()
        io.read()'''),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_long_text_is_cut_between_characters(launch, tmp_path, name):
    kind, source = PROGRAMS[name]
    (tmp_path / name).write_text(source)
    target = launch(tmp_path / name)
    notes = target.view("objects", "--type", kind, via="save")
    assert len(notes) == 3
    fields = [row for note in notes for row in target.view("fields", "--address", note["address"], via="save")]
    for rows in fields, target.view("values", "--type", kind, via="save"):
        texts = [row["value"] for row in rows if "\u20ac" in str(row["value"])]
        assert len(texts) >= 3
        assert [text for text in texts if "\\x" in text or "..." not in text] == []
