-- Large content has no `data`. It lists the digests of its chunks, which are blobs themselves.
ALTER TABLE blobs ADD chunks;
