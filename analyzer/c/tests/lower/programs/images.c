/* Encodes a picture in several formats, and decodes it again. */
#define STBI_NO_SIMD
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { SIDE = 24 };
static unsigned char pixels[SIDE * SIDE * 3], file[1 << 16];
static int length;

static void append(void *context, void *bytes, int count) {
    memcpy(file + length, bytes, count);
    length += count;
}

static void decode(void) {
    int width, height, channels;
    unsigned hash = 0;
    unsigned char *decoded = stbi_load_from_memory(file, length, &width, &height, &channels, 4);
    for (int i = 0; i < width * height * 4; i++) hash = hash * 31 + decoded[i];
    SHOW(length); SHOW(hash);
    length = 0;
}

int main(void) {
    for (int i = 0; i < sizeof pixels; i++) pixels[i] = i * i / 97;
    stbi_write_png_to_func(append, 0, SIDE, SIDE, 3, pixels, 0); decode();
    stbi_write_jpg_to_func(append, 0, SIDE, SIDE, 3, pixels, 80); decode();
    stbi_write_bmp_to_func(append, 0, SIDE, SIDE, 3, pixels); decode();
    stbi_write_tga_to_func(append, 0, SIDE, SIDE, 3, pixels); decode();
}
