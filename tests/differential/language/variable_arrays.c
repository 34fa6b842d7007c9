#include <stdlib.h>

CASE(simple) { int n = (a & 3) + 1, v[n]; for (int i = 0; i < n; i++) v[i] = i + b; n = 0; return v[0] + sizeof v; } // 4 paths
CASE(matrix) {
    int rows = 2, columns = (a & 1) + 2;
    short m[rows][columns], fixed[3][columns], inner[rows][5];
    for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) m[i][j] = i * 10 + j;
    return ((short *)m)[columns] + m[1][1] * 100 + sizeof m * 10000 + sizeof m[0] + sizeof fixed + sizeof inner;
}
CASE(named_type) { int n = (a & 3) + 1; typedef long row[n++]; n += 10; row r, two[2]; return sizeof r + sizeof(row) * 100 + sizeof two * 10000 + n; }
CASE(size_of_type) { int n = a & 7; return sizeof(int[++n][2]) * 100 + _Alignof(long[n]); }
CASE(size_evaluates) { int n = a & 7, size = sizeof(char[++n]); return size * 10 + n; }
CASE(pointer_to_rows) {
    int n = (a & 1) + 2, flat[9] = { 1, 2, 3, 4, 5, 6, 7, b, 9 };
    int (*p)[n] = (int (*)[n])flat, (*q)[n] = p + 2;
    p++;
    q -= 1;
    ++q;
    return (*p)[0] + q[0][1] * 10 + (q - p) * 100 + sizeof *p * 1000 + ((int (*)[n + 1])flat)[1][0];
}
static int trace(int n, int m[n][n]) { int sum = sizeof m[0]; for (int i = 0; i < n; i++) sum += m[i][i]; return sum; }
static int last(int, int, const short (*)[*]);
static int last(int rows, int columns, const short (*m)[columns]) { int wide = columns; columns = 0; return m[rows - 1][wide - 1]; }
static int sum(int n, const int v[static n]) { return n ? v[n - 1] + sum(n - 1, v) : 0; }
CASE(parameters) { int m[2][2] = { a, 2, 3, b }; short s[2][3] = { 1, 2, 3, 4, 5, a }; return trace(2, m) + last(2, 3, s) * 7 + sum(2, m[1]); }
CASE(allocated) { int n = (a & 1) + 1; int (*m)[n] = malloc(2 * sizeof *m); m[1][n - 1] = b; int r = m[1][n - 1]; free(m); return r; }
CASE(in_loop) { long total = 0; for (int n = 1; n < 4; n++) { char v[n]; __typeof__(v) w; w[n - 1] = v[0] = a; total += sizeof w + w[n - 1]; } return total; }
