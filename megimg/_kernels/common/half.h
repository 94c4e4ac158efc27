/* float16 and bfloat16 to and from float32, rounding to even. Branch-free, so loops vectorise. */

#include <stdint.h>
#include <string.h>

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t choose_bits(int condition, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & (0u - (uint32_t)condition));
}

static inline float from_float16(uint16_t half) {
    int32_t magnitude = half & 0x7fff;
    uint32_t rebias = choose_bits(magnitude >= 0x7c00, (255 - 31) << 23, (127 - 15) << 23);
    uint32_t normal = ((uint32_t)magnitude << 13) + rebias;
    uint32_t subnormal = bits_of((float)magnitude * (1.0f / (1 << 24)));
    return float_of(choose_bits(magnitude < 0x400, subnormal, normal) | (half & 0x8000u) << 16);
}

static inline uint16_t to_float16(float value) {
    uint32_t bits = bits_of(value);
    int32_t magnitude = bits & 0x7fffffff;
    uint32_t normal = ((uint32_t)magnitude - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    /* Beside 0.5, a float32's last bit is worth 2^-24, so the addition does the rounding. */
    uint32_t subnormal = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
    uint32_t half = choose_bits(magnitude < (127 - 14) << 23, subnormal, normal);
    half = choose_bits(magnitude >= (127 + 16) << 23, 0x7c00, half);
    half = choose_bits(magnitude > 0x7f800000, 0x7e00, half);
    return (uint16_t)(half | (bits >> 16 & 0x8000));
}

static inline float from_bfloat16(uint16_t half) { return float_of((uint32_t)half << 16); }

static inline uint16_t to_bfloat16(float value) {
    uint32_t bits = bits_of(value), rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (uint16_t)(choose_bits(value != value, 0x7fc00000, rounded) >> 16);
}
