/* The same address, with its origin hidden. For loads at small offsets from a sum, gcc otherwise
 * keeps each offset plus one term in a register of its own, and soon runs out of them. */
static inline const char* opaque(const char* address) {
#ifdef __GNUC__
    __asm__("" : "+r"(address));
#endif
    return address;
}
