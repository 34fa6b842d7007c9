int buckets(const unsigned char key[10]) {
    unsigned hash = 5381;
    int odd = 0;
    for (int i = 0; i < 10; i++) {
        hash = hash * 33 + key[i];
        if (hash % 7 < 3) odd++;
    }
    return odd;
}
