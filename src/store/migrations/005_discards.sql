-- A change that went back to what was committed looks just like one that was committed afterwards.
ALTER TABLE changes ADD discards NOT NULL DEFAULT 0;
