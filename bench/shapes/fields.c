// edit: "c == ',') state = START, count++" => "c == ';') state = START, count++"
/* Counts the fields in a line of comma-separated values. */
enum state { START, BARE, QUOTED, CLOSED };

int fields(char c0, char c1, char c2, char c3, char c4, char c5) {
    const char line[6] = {c0, c1, c2, c3, c4, c5};
    enum state state = START;
    int count = 1;
    for (int i = 0; i < 6; i++) {
        char c = line[i];
        switch (state) {
        case START:
            if (c == '"') state = QUOTED;
            else if (c == ',') count++;
            else state = BARE;
            break;
        case BARE:
            if (c == '"') return -1;
            if (c == ',') count++, state = START;
            break;
        case QUOTED:
            if (c == '"') state = CLOSED;
            break;
        case CLOSED:
            if (c == '"') state = QUOTED;
            else if (c == ',') state = START, count++;
            else return -2;
            break;
        }
    }
    if (state == QUOTED) return -3;
    return count;
}
