int sort(int a, int b, int c, int d, int e, int f, int g, int h) {
    int v[8] = {a, b, c, d, e, f, g, h};
    for (int i = 1; i < 8; i++)
        for (int j = i; j > 0 && v[j - 1] > v[j]; j--) {
            int larger = v[j - 1];
            v[j - 1] = v[j];
            v[j] = larger;
        }
    return v[4];
}
