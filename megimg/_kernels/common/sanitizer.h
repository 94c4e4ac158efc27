/* What AddressSanitizer needs to see the buffers in one allocation. Other builds get nothing. */
#ifndef MEGIMG_SANITIZER_H
#define MEGIMG_SANITIZER_H

#ifdef MEGIMG_SANITIZED
#include <sanitizer/asan_interface.h>
#define RED_ZONE 256 /* bytes after each buffer; whole cache lines */
#define forbid(address, size) __asan_poison_memory_region(address, size)
#define allow(address, size) __asan_unpoison_memory_region(address, size)
#else
#define RED_ZONE 0
#define forbid(address, size) ((void)(address), (void)(size))
#define allow(address, size) ((void)(address), (void)(size))
#endif

#endif
