struct cart { int items; long total; };
void log_sale(int price);

static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int fee(int age) {
    if (age < ADULT) return 0;
    if (age > 65) return 7;
    return 10;
}

int days_in(int month) {
    if (month < 0 || month > 11) return -1;
    return days[month];
}

int add(struct cart *cart, const char *code, short price) {
    if (price == 9) return 2;
    if (!cart || code[0] != 'A') return 0;
    cart->total = price;
    log_sale(price);
    return 1;
}
