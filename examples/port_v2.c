/* The port that a string names, or -1. */
int parse_port(const char *text) {
  int port = 0;
  if (*text == '\0')
    return -1;
  for (; *text != '\0'; text++) {
    if (*text < '0' || *text > '9')
      return -1;
    port = port * 10 + (*text - '0');
    if (port >= 65535)
      return -1;
  }
  return port;
}
