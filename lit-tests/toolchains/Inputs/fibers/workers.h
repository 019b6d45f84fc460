extern _Thread_local int count;
void record(int *place, int amount);
void yield(void);
void work(void);
