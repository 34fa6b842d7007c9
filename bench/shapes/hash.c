// edit: "slot == 7" => "slot >= 6"
/* Three keys go into an open-addressed table. */
static unsigned mix(unsigned key) {
    key ^= key >> 15;
    key *= 0x2c1b3c6du;
    return key ^ (key >> 12);
}

int hash(unsigned a, unsigned b, unsigned c) {
    unsigned keys[3] = {a, b, c}, used = 0;
    int probes = 0;
    for (int i = 0; i < 3; i++) {
        unsigned slot = mix(keys[i]) & 7;
        while (used >> slot & 1) {
            probes++;
            slot = (slot + 1) & 7;
        }
        if (slot == 7) probes += 10;
        used |= 1u << slot;
    }
    return probes;
}
