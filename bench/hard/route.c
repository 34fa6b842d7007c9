// edit: "lane += 1 << round;" => "lane += 2 << round;"
int route(unsigned key, unsigned salt) {
    unsigned mixed = key ^ salt;
    int lane = 0;
    for (int round = 0; round < 4; round++) {
        mixed ^= mixed << 13;
        mixed ^= mixed >> 17;
        mixed += mixed << 5;
        if ((mixed & 0xfff) == 0xabc) lane += 1 << round;
    }
    return lane;
}
