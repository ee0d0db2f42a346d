"""From a config to stored records: the schema, the plan of tasks, their execution and the store."""
