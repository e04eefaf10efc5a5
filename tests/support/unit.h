/* cmocka with the headers that it needs, and what unit tests share. */
#ifndef HONE_TESTS_SUPPORT_UNIT_H
#define HONE_TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test, showing `text`, unless it contains `part`. */
void assert_contains(const char *text, const char *part);

/* Fails the test unless two doubles are within `tolerance` of each other. */
void assert_near(double actual, double expected, double tolerance);

#endif
