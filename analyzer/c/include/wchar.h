#pragma once
#include <stddef.h>

typedef __WINT_TYPE__ wint_t;

#define WEOF ((wint_t)-1)

size_t wcslen(const wchar_t *);
int wcscmp(const wchar_t *, const wchar_t *);
int wcsncmp(const wchar_t *, const wchar_t *, size_t);
wchar_t *wcscpy(wchar_t *, const wchar_t *);
wchar_t *wcschr(const wchar_t *, wchar_t);
