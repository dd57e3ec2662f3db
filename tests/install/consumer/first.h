#define FIRST 100
