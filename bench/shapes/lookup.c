// edit: "sum > 40" => "sum > 44"
/* A check digit by table, over digits that a table classifies. */
static const unsigned char VALUE[256] = {
    ['0'] = 1, ['1'] = 2, ['2'] = 3, ['3'] = 4, ['4'] = 5, ['5'] = 6, ['6'] = 7, ['7'] = 8,
    ['8'] = 9, ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
};
static const unsigned char STIR[16] = {0, 3, 6, 5, 12, 15, 10, 9, 11, 8, 13, 14, 7, 4, 1, 2};

int lookup(unsigned char a, unsigned char b, unsigned char c, unsigned char d, unsigned char e) {
    unsigned char text[5] = {a, b, c, d, e}, check = 0;
    int sum = 0, letters = 0;
    for (int i = 0; i < 5; i++) {
        int value = VALUE[text[i]];
        if (value == 0) return -1 - i;
        if (value > 10) letters++;
        sum += value;
        check = STIR[(check ^ (value - 1)) & 15];
    }
    if (check != 0) return 0;
    if (sum > 40) return 100 + letters;
    return 1 + letters;
}
