/* Test cases 2 and 3 of McGrew and Viega, "The Galois/Counter Mode of Operation (GCM)", appendix B. */
#include "cipher/vectors.h"

#include <string.h>

enum { LONGEST = 64 };

static const struct vector {
    const char *key, *nonce, *plain, *sealed, *tag;
} vectors[] = {
    {"00000000000000000000000000000000", "000000000000000000000000", "00000000000000000000000000000000",
     "0388dace60b6a392f328c2b971b2fe78", "ab6e47d42cec13bdf53a67b21257bddf"},
    {"feffe9928665731c6d6a8f9467308308", "cafebabefacedbaddecaf888",
     "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"
     "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b391aafd255",
     "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e"
     "21d514b25466931c7d8f6a5aac84aa051ba30b396a0aac973d58e091473f5985",
     "4d5c2af327cd64a62cf35abd2ba6fab4"},
};

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static size_t from_hex(const char *hex, uint8_t *bytes)
{
    size_t count = strlen(hex) / 2;
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(digit_value(hex[2 * i]) << 4 | digit_value(hex[2 * i + 1]));
    return count;
}

static bool equals_hex(const uint8_t *bytes, const char *hex)
{
    uint8_t expected[LONGEST];
    size_t count = from_hex(hex, expected);
    return !memcmp(bytes, expected, count);
}

/* Both directions, and the refusal of a forged tag. */
static bool passes(struct library *library, const struct vector *vector)
{
    uint8_t plain[LONGEST], sealed[LONGEST] = {0};
    struct message message = {.plain = plain, .sealed = sealed, .bytes = from_hex(vector->plain, plain)};
    from_hex(vector->key, message.key);
    from_hex(vector->nonce, message.nonce);
    if (!library_encrypt(library, &message) || !equals_hex(sealed, vector->sealed) ||
        !equals_hex(message.tag, vector->tag))
        return false;
    memset(plain, 0xff, sizeof plain);
    if (!library_decrypt(library, &message) || !equals_hex(plain, vector->plain))
        return false;
    message.tag[0] ^= 1;
    return !library_decrypt(library, &message);
}

int vectors_check(struct library *library)
{
    int count = sizeof vectors / sizeof *vectors;
    for (int i = 0; i < count; i++)
        if (!passes(library, &vectors[i]))
            return 0;
    return count;
}
