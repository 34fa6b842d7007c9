// edit: "*least = NULL;" => "*least = gone->left;"
#include <stddef.h>

struct node { int key; struct node *left, *right; };

static struct node **find(struct node **link, int key) {
    while (*link != NULL && key != (*link)->key) {
        if (key < (*link)->key) link = &(*link)->left;
        else link = &(*link)->right;
    }
    return link;
}

static void unlink_node(struct node **link) {
    struct node *gone = *link, **least = &gone->right;
    while (*least != NULL) least = &(*least)->left;
    *least = NULL; // Loses a subtree, which the edit mends.
    *link = gone->right;
}

// Five operations, each an insertion or a removal.
int bintree(int a, int b, int c, int d, int e, _Bool p, _Bool q, _Bool r, _Bool s, _Bool t) {
    struct node pool[5] = {{a}, {b}, {c}, {d}, {e}}, *root = NULL;
    _Bool inserts[5] = {p, q, r, s, t};
    for (int i = 0; i < 5; i++) {
        struct node **link = find(&root, pool[i].key);
        if (inserts[i]) {
            if (*link == NULL) *link = &pool[i];
        } else if (*link != NULL) {
            unlink_node(link);
        }
    }
    return root != NULL;
}
