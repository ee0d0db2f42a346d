"""Find the method that a row names, and make a user's method look built in.

``finding`` turns a row's ``method`` into a ``Method``: a ``BuiltInMethod``, or a ``UserMethod``. For the latter,
``user_code`` finds and fingerprints the module without running it. In a worker process, ``importing`` then imports it,
and ``adapter`` gives its estimator the interface of lplc's classifiers. ``user_step`` does the same for a user's
transformer among the feature steps.
"""
