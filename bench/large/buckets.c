int buckets(const unsigned char key[12]) {
    unsigned hash = 5381;
    int odd = 0;
    for (int i = 0; i < 12; i++) {
        hash = hash * 33 + key[i];
        if (hash % 7 < 3) odd++;
    }
    return odd;
}
