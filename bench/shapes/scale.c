// edit: "height > 1080" => "height > 1200"
/* Fits a picture to a width, and rounds its height. */
int scale(unsigned short width, unsigned short tall, unsigned short wanted) {
    if (width == 0 || tall == 0 || wanted == 0) return -1;
    unsigned product = (unsigned)tall * wanted;
    unsigned height = product / width, rest = product % width;
    int marks = 0;
    if (2 * rest >= width) height++;
    if (rest == 0) marks += 1;
    if (height > 1080) marks += 2;
    if (height % 16 != 0) marks += 4;
    if (width * 9u == tall * 16u) marks += 8;
    return marks;
}
