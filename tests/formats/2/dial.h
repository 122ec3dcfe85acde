typedef enum { DIAL_OK, DIAL_STUCK, DIAL_WORN __attribute__((deprecated)) } dial_status;
typedef struct dial_st *dial;
typedef struct dial_setting_st {
    long steps; /* narrower on Windows */
    unsigned coarse : 3, fine : 5;
    union { int from; float angle; };
    _Alignas(16) char label[16];
} dial_setting;
typedef void (*dial_hook)(dial which, void *user);

#define DIAL_MOST_STEPS 40
#define DIAL_NAME "dial"
#define DIAL_ENDLESS 1e999
#define dial_turn dial_turn_v2

extern int dial_count;
dial_status dial_turn(const dial_setting *setting, int *position);
__attribute__((deprecated("use dial_turn"))) dial_status dial_watch(dial which, dial_hook hook, void *user);
