// edit: "if (kind > 3) return -2;" => "if (kind > 4) return -2;"
static unsigned fold(unsigned sum, unsigned word) {
    sum += word;
    sum += sum << 10;
    return sum ^ sum >> 6;
}

int frame(unsigned head, unsigned body, unsigned kind) {
    unsigned sum = fold(fold(0x9e37u, head), body);
    if ((sum & 0xffff) != head >> 16) return -1;
    if (kind > 3) return -2;
    int flags = 0;
    if (sum >> 20 == (body & 0xfff)) flags |= 1;
    if ((sum >> 16 & 0xf) == (body >> 28)) flags |= 2;
    if ((head & body) + (head | body) != head + body) flags |= 4;
    return flags;
}
