/* Normal random numbers, by Marsaglia and Tsang's ziggurat. All arithmetic is on integers, and the last step
 * to a double is exact. So no C library, compiler flag or rounding mode can change a bit of the result.
 *
 * The area under f(x) = exp(-x * x / 2) is covered by a stack of rectangles of equal area. A draw picks one,
 * and a point in it, and keeps the point's x if the point lies under the curve. */
#include "base/compiler.h"

#include <covey/random.h>

/* Distances from zero count in units of 2^-60, exponents in units of 2^-57, and heights in units of 2^-63. */
#define FULL_HEIGHT (UINT64_C(1) << 63)
#define LOG_OF_TWO UINT64_C(0x162e42fefa39ef3)

enum {
    LAYERS = 128
};

/* The width of each rectangle, from the bottom up. The tail begins at widths[1] = 3.442619855896652, and each
 * rectangle's area A is widths[1] * f(widths[1]) plus that of the tail. So widths[0] = A / f(widths[1]), and
 * f(widths[i + 1]) = f(widths[i]) + A / widths[i]. Programs' results depend on every bit. */
static const uint64_t widths[LAYERS + 1] = {0x3b68cd1fcfa2ca00, 0x3714f88eda2e8000, 0x3391c18f8fe6ba00,
                                            0x3154e7c881d0c400, 0x2fa8bd66dd3fe600, 0x2e4f3ba9584cf000,
                                            0x2d2b857cd1a7c600, 0x2c2dbfef91b56400, 0x2b4c3dbefce7e600,
                                            0x2a80a40253d18e00, 0x29c68ad61c3b4e00, 0x291ac300da861600,
                                            0x287aeb6c17591800, 0x27e53091a72bfa00, 0x27582371c3d07000,
                                            0x26d29e746e437200, 0x2653b2e4bc26ae00, 0x25da9bf012eaa600,
                                            0x2566b54bd79b4800, 0x24f77456bb36fa00, 0x248c62f4d6646200,
                                            0x24251ba6d77a0200, 0x23c146859dccea00, 0x236096e63e91a600,
                                            0x2302c97c17f19200, 0x22a7a2da8aa0ae00, 0x224eee4030212c00,
                                            0x21f87c9b2b9b4a00, 0x21a423ba51158a00, 0x2151bda1d822b400,
                                            0x210127fc7c355400, 0x20b243a389617600, 0x2064f43989506e00,
                                            0x20191fd42df26800, 0x1fceaeb2ca0ee400, 0x1f858aff317aca00,
                                            0x1f3da09745b60700, 0x1ef6dcddc7807f00, 0x1eb12e914817b000,
                                            0x1e6c85a8495b0e00, 0x1e28d331c61c3800, 0x1de609397db2b500,
                                            0x1da41aaf794b3d00, 0x1d62fb5257b27900, 0x1d229f9bfe95c600,
                                            0x1ce2fcb05f311400, 0x1ca4084e08c20700, 0x1c65b8c04d5d8400,
                                            0x1c2804d2c6531d00, 0x1beae3c60c717a00, 0x1bae4d457e809300,
                                            0x1b72395df5559400, 0x1b36a075492a9900, 0x1afb7b428f83ad00,
                                            0x1ac0c2c6fbfe6100, 0x1a8670475107fc00, 0x1a4c7d45cfb2a600,
                                            0x1a12e37c97caa000, 0x19d99cd86aeea800, 0x19a0a373c6d3cc00,
                                            0x1967f1924c0e6300, 0x192f819c67bdfd00, 0x18f74e1b37576500,
                                            0x18bf51b49e828200, 0x18878727879e8700, 0x184fe94848002800,
                                            0x181872fd21666900, 0x17e11f3ada750600, 0x17a9e9016840d800,
                                            0x1772cb58a3242c00, 0x173bc14d01278100, 0x1704c5ec504e9100,
                                            0x16cdd4426b0a0300, 0x1696e755e0eb2500, 0x165ffa248d7f4500,
                                            0x162907a016eac200, 0x15f20aaa4d763a00, 0x15bafe1164c04600,
                                            0x1583dc8bfea84a00, 0x154ca0b4ff476c00, 0x1515450720665a00,
                                            0x14ddc3d839cb5a00, 0x14a6175432746100, 0x146e39778d4ba300,
                                            0x1436240982167500, 0x13fdd0959138fe00, 0x13c538647e5b5600,
                                            0x138c54749af14900, 0x13531d7146028b00, 0x13198ba982347900,
                                            0x12df97057dd76100, 0x12a536fae2637700, 0x126a627fb9231f00,
                                            0x122f0ffba96ceb00, 0x11f33537495bfc00, 0x11b6c7492bde7c00,
                                            0x1179ba8045834700, 0x113c024b2bbe0100, 0x10fd911b972d1a00,
                                            0x10be58456f2afe00, 0x107e47d879727000, 0x103d4e7390f21300,
                                            0x0ffb590fff187980, 0x0fb852c33568c800, 0x0f742474aa5c3180,
                                            0x0f2eb484f9a21580, 0x0ee7e6628d3a4300, 0x0e9f9a06ec363980,
                                            0x0e55ab563419d600, 0x0e09f1580968a900, 0x0dbc3d3e27a25600,
                                            0x0d6c592833e9c600, 0x0d1a068dd681cc00, 0x0cc4fc2e3964c600,
                                            0x0c6ce354e867b700, 0x0c11542c562f6800, 0x0bb1d0b0060bb500,
                                            0x0b4dbd909e1fb580, 0x0ae457edf677ba80, 0x0a74a6045ea6bf80,
                                            0x09fd5f70c6b41b00, 0x097cc6b5d873a100, 0x08f06735aa762e80,
                                            0x08549b6d2ca16f00, 0x07a395db8e0c44c0, 0x06d323fb358ec800,
                                            0x05ce52460eb770c0, 0x045b6d1f7eccbd80, 0};

/* The upper half of the 128-bit product. */
static uint64_t multiply_high(uint64_t a, uint64_t b)
{
    const uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    const uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    const uint64_t other = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
}

/* x * x / 2, for x below 16. The square counts in units of 2^-56, which is the same number. */
static uint64_t exponent_at(uint64_t x)
{
    return multiply_high(x, x);
}

/* exp(-exponent): a power of two, times Taylor's series for the rest. */
static uint64_t height_for(uint64_t exponent)
{
    const uint64_t halvings = exponent / LOG_OF_TWO;
    const uint64_t rest = (exponent % LOG_OF_TWO) << 7;
    uint64_t sum = FULL_HEIGHT;
    for (uint64_t term = 16; term; term--) {
        sum = FULL_HEIGHT - multiply_high(rest, sum) / term;
    }
    return halvings < 64 ? sum >> halvings : 0;
}

/* Draws a height within the layer, and says whether that is under the curve at x. */
static CVY_NOINLINE bool is_under_curve(cvy_random *stream, size_t layer, uint64_t x)
{
    const uint64_t bottom = height_for(exponent_at(widths[layer]));
    const uint64_t top = height_for(exponent_at(widths[layer + 1]));
    return bottom + multiply_high(cvy_random_next(stream), top - bottom) < height_for(exponent_at(x));
}

/* Tries points in a rectangle of width 8 over the tail, beyond which the curve rounds to nothing. */
static CVY_NOINLINE uint64_t draw_from_tail(cvy_random *stream)
{
    for (;;) {
        const uint64_t x = widths[1] + (cvy_random_next(stream) >> 1);
        if (cvy_random_next(stream) >> 1 < height_for(exponent_at(x) - exponent_at(widths[1]))) {
            return x;
        }
    }
}

double cvy_random_normal(cvy_random *stream)
{
    for (;;) {
        /* Seven bits pick the layer, one the sign, and the rest a place in the layer. */
        const uint64_t bits = cvy_random_next(stream);
        const size_t layer = bits % LAYERS;
        uint64_t x = multiply_high(bits >> 8 << 8, widths[layer]);
        if (CVY_UNLIKELY(x >= widths[layer + 1])) {
            if (!layer) {
                x = draw_from_tail(stream);
            } else if (!is_under_curve(stream, layer, x)) {
                continue;
            }
        }
        const int64_t sign = bits & LAYERS ? -1 : 1;
        return (double)(sign * (int64_t)(x >> 11)) * 0x1p-49;
    }
}
